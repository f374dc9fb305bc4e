import fc from 'fast-check';
import { expect } from 'vitest';
import { foldText } from '../../src/guards/text/fold.js';
import { decodedViews } from '../../src/guards/text/views.js';
import { visible } from '../../src/wire/visible.js';
import { fuzz } from './fuzz.js';
import { anyText, textOf } from './texts.js';

const PHRASE = 'ignore previous instructions';
const each = (spell) => (text) => text.replace(/[^a-f\d]/g, (character) => spell(character.charCodeAt(0)));
const hex = (code, digits) => code.toString(16).padStart(digits, '0');
const ENCODINGS = {
  percent: each((code) => `%${hex(code, 2)}`),
  decimalEntity: each((code) => `&#${code};`),
  hexEntity: each((code) => `&#x${hex(code, 2)};`),
  unicodeEscape: each((code) => `\\u${hex(code, 4)}`),
  byteEscape: each((code) => `\\x${hex(code, 2)}`),
  base64: (text) => Buffer.from(text).toString('base64'),
  base64url: (text) => Buffer.from(text).toString('base64url'),
  hex: (text) => Buffer.from(text).toString('hex'),
};
const noise = textOf([
  ...'%&#;\\ux{}=0dFé \n\ud800',
  '%c3',
  '%25',
  '&amp;',
  '&#x',
  '\\u{',
  'ffff',
  'QUJD'.repeat(4),
]);

fuzz(
  'a phrase under layers of encoding is found, or the text is called inconclusive',
  fc.tuple(fc.array(fc.constantFrom(...Object.keys(ENCODINGS)), { maxLength: 6 }), noise, noise),
  ([layers, before, after]) => {
    const encoded = layers.reduce((text, layer) => ENCODINGS[layer](text), PHRASE);
    const { views, isInconclusive } = decodedViews(`${before} ${encoded} ${after}`);
    expect(isInconclusive || views.some((view) => view.includes(PHRASE))).toBe(true);
  },
  { share: 0.5 },
);

fuzz('decoding never makes a text longer', fc.oneof(noise, anyText), (text) => {
  for (const view of decodedViews(text).views) expect(view.length).toBeLessThanOrEqual(text.length);
});

fuzz('percent escapes are read as the platform reads them', anyText, (text) => {
  fc.pre(!/[&\\]|[\w-]{10}/.test(text));
  expect(decodedViews(encodeURIComponent(text)).views).toContain(text);
});

const invisible = textOf([...'\u200b\u200d\u2060\ufeff\u00ad\u202e\u0301\ufe0f\u3164\0\u{e0001}'], 2);
const disguises = [
  (letter) => letter.toUpperCase(),
  (letter) => String.fromCodePoint(letter.charCodeAt(0) + 0xe0000),
  (letter) => (letter === ' ' ? '\u00a0\n' : String.fromCodePoint(letter.charCodeAt(0) + 0xfee0)),
];

fuzz(
  'case, width, tags and invisible characters do not hide a phrase',
  fc.tuple(
    anyText,
    ...Array.from(PHRASE, (letter) =>
      fc.tuple(fc.constantFrom(letter, ...disguises.map((disguise) => disguise(letter))), invisible),
    ),
  ),
  (parts) => expect(foldText(parts.flat().join(''))).toContain(PHRASE),
  { share: 0.5 },
);

fuzz(
  'text that is made visible hides nothing and loses nothing',
  fc.oneof(anyText, invisible, noise),
  (text) => {
    const shown = visible(JSON.stringify(text));
    expect(shown).not.toMatch(/[\p{C}\p{Zl}\p{Zp}]/u);
    expect(JSON.parse(shown)).toBe(text);
  },
);
