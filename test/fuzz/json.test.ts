import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { expect } from 'vitest';
import { compilePointer } from '../../src/guards/call/arguments.js';
import { hashJson } from '../../src/wire/hash.js';
import { toPlain } from '../../src/wire/json.js';
import { parseJson } from '../../src/wire/parse-json.js';
import { canonicalJson, writeJson } from '../../src/wire/write-json.js';
import { fuzz, unlessRefused } from './fuzz.js';
import { anyText, mutated, textOf } from './texts.js';

const PIECES = [...'{}[]",:\\ 01.-+eEu\t\n\0\u00a0\ufeff', 'true', 'null', '"a"', '"a":1,', '\\u0061'];
const read = (text) => unlessRefused('bad_input', () => parseJson(text));
const documents = fc.json({ stringUnit: 'binary', maxDepth: 4 });
const numbers = fc.stringMatching(/^-?(0|[1-9]\d{0,30})(\.\d{1,30})?([eE][+-]?\d{1,4})?$/);
const escaped = (text) =>
  `"${text.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)}"`;

/** Each colon outside a string is a member, so a member that the platform dropped was a duplicate. */
function hasDuplicates(text) {
  const members = (json) => json.replace(/"(?:[^"\\]|\\.)*"/gs, '').split(':').length;
  return members(text) !== members(JSON.stringify(JSON.parse(text)));
}

function agreesWithPlatform(text) {
  let plain: unknown;
  try {
    plain = JSON.parse(text);
  } catch {
    return expect(read(text)).toBeUndefined();
  }
  if (hasDuplicates(text)) return expect(() => parseJson(text)).toThrow('duplicate key');
  // An escaped lone surrogate is read as Go reads it, which the hash vectors cover.
  if (/\\ud[89a-f]/i.test(text)) return read(text);
  expect(JSON.stringify(toPlain(parseJson(text)))).toBe(JSON.stringify(plain));
  expect(writeJson(plain, '  ')).toBe(JSON.stringify(plain, null, 2));
}

fuzz(
  'valid and edited JSON is read as the platform reads it',
  mutated(documents, PIECES),
  agreesWithPlatform,
);

fuzz('a jumble of JSON tokens is read as the platform reads it', textOf(PIECES, 6), agreesWithPlatform, {
  share: 3,
});

fuzz(
  'JSON with a changed byte is read as the platform reads it',
  fc.tuple(documents, fc.nat(), fc.nat(255)),
  ([text, place, byte]) => {
    const bytes = Buffer.from(text);
    bytes[place % bytes.length] = byte;
    agreesWithPlatform(bytes.toString());
  },
);

fuzz('a repeated key is refused, however it is spelled', fc.tuple(anyText, documents), ([key, value]) =>
  expect(() => parseJson(`[{${JSON.stringify(key)}:${value},${escaped(key)}:0}]`)).toThrow('duplicate key'),
);

fuzz(
  'JSON is read to a depth of 128 and no further',
  fc.array(fc.boolean(), { minLength: 120, maxLength: 136, size: 'max' }),
  (levels) => {
    const text = levels.reduce((inner, isList) => (isList ? `[${inner}]` : `{"a":${inner}}`), '0');
    expect(read(text) !== undefined).toBe(levels.length <= 128);
  },
  { share: 0.1 },
);

fuzz('a number keeps every digit', numbers, (number) =>
  expect(canonicalJson(parseJson(number))).toBe(number),
);

fuzz(
  'the canonical form sorts keys by their bytes, loses nothing and ignores spelling',
  fc.uniqueArray(fc.tuple(anyText, documents), { selector: ([key]) => key, maxLength: 5 }),
  (members) => {
    const object = (list, spell) => parseJson(`{${list.map(([key, value]) => `${spell(key)} :\n${value}`)}}`);
    const value = object(members, JSON.stringify);
    const canonical = canonicalJson(value);
    const keys = [...value.keys()].sort((a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b)));
    expect([...parseJson(canonical).keys()]).toEqual(keys);
    expect(parseJson(canonical)).toEqual(value);
    expect(canonical).not.toMatch(/[<>&\u2028\u2029]/);
    const digest = createHash('sha256').update(canonical).digest('hex');
    expect(hashJson(object(members.toReversed(), escaped))).toBe(`sha256:${digest}`);
  },
  { share: 0.3 },
);

const key = textOf(['a', '~', '/', '0', '1', '__proto__'], 3);
const { tree } = fc.letrec((tie) => ({
  tree: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(null, 'leaf'),
    fc.array(tie('tree'), { maxLength: 3 }),
    fc.dictionary(key, tie('tree'), { maxKeys: 3 }),
  ),
}));

/** Every value in a tree, with the keys that lead to it. */
function placesIn(value, path = []) {
  const children = value && typeof value === 'object' ? Object.entries(value) : [];
  return [{ path, value }, ...children.flatMap(([step, child]) => placesIn(child, [...path, step]))];
}

fuzz(
  'a pointer finds what a walk of the whole document finds',
  fc.tuple(
    tree,
    fc.nat(),
    fc.array(fc.option(fc.oneof(fc.constant('*'), key), { freq: 2 }), { maxLength: 3 }),
  ),
  ([plain, pick, changes]) => {
    const text = JSON.stringify(plain);
    const places = placesIn(JSON.parse(text));
    const steps = places[pick % places.length].path.map((step, at) => changes[at] ?? step);
    const pointer = steps.map((step) => `/${step.replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');
    const wanted = places.filter(
      ({ path }) =>
        path.length === steps.length && steps.every((step, at) => step === '*' || step === path[at]),
    );
    const { values, missing, misshapen } = compilePointer(pointer)(parseJson(text));
    expect(writeJson(values)).toBe(JSON.stringify(wanted.map(({ value }) => value)));
    expect(values.length > 0 || missing || misshapen).toBe(true);
  },
);
