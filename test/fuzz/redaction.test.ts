import fc from 'fast-check';
import { expect } from 'vitest';
import { cutTo, lengthOf } from '../../src/guards/result/cut.js';
import { maskSecrets } from '../../src/guards/result/mask.js';
import { parseJson } from '../../src/wire/parse-json.js';
import { writeJson } from '../../src/wire/write-json.js';
import { fuzz } from './fuzz.js';
import { textOf } from './texts.js';

const TOKEN = `ghp_${'Fake1'.repeat(8)}`;
const HEADER = `-----BEGIN PRIVATE ${'KEY'}-----`;
const text = textOf(
  [
    ...'"\'\\\n:=&{}[] 😀',
    ` ${TOKEN} `,
    'password',
    'hunter22',
    'Bearer ',
    '://a:bcd@',
    HEADER,
    'RkFL'.repeat(12),
    '%41',
  ],
  6,
);
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    text,
    fc.jsonValue({ maxDepth: 1 }),
    fc.array(tie('value'), { maxLength: 4 }),
    fc.dictionary(text, tie('value'), { maxKeys: 4 }),
    tie('value').map((inner) => JSON.stringify([inner])),
  ),
}));
const documents = fc.array(value, { maxLength: 4 }).map((list) => JSON.stringify(list));

/** The lists and mappings of a value, without its keys and its text. */
function shapeOf(json) {
  if (json instanceof Map || Array.isArray(json)) return Array.from(json.values(), shapeOf);
  return typeof json === 'string' ? '' : json;
}

fuzz(
  'masked JSON, as a value or as text, keeps its shape and loses its tokens',
  documents,
  (json) => {
    for (const shown of [maskSecrets(json), writeJson(maskSecrets(parseJson(json)))]) {
      expect(shapeOf(parseJson(shown))).toEqual(shapeOf(parseJson(json)));
      expect(shown).not.toContain(TOKEN);
    }
  },
  { share: 0.5 },
);

fuzz(
  'cut JSON, as a value or as text, is valid and within the cap',
  fc.tuple(documents, fc.integer({ min: 16, max: 300 })),
  ([json, cap]) => {
    const cut = (content) => (lengthOf(content) > cap ? cutTo(content, cap) : content);
    for (const shown of [cut(json), writeJson(cut([json, parseJson(json)]))]) {
      expect(shown.length).toBeLessThanOrEqual(cap);
      expect(parseJson(shown)).toBeInstanceOf(Array);
    }
  },
  { share: 0.5 },
);
