import fc from 'fast-check';
import { expect } from 'vitest';
import { compileGlob } from '../../src/wire/glob.js';
import { fuzz, unlessRefused } from './fuzz.js';
import { textOf } from './texts.js';

/** Each token of a pattern, with the characters that it takes. */
const TOKENS = {
  a: /a/,
  b: /b/,
  '.': /\./,
  '😀': /😀/u,
  '?': /./su,
  '\\*': /\*/,
  '[a-b]': /[ab]/,
  '[^a]': /[^a]/u,
  '[\\]😀]': /[\]😀]/u,
};

/** Tries every way to share the items among the tokens. */
function matchesNaively([token, ...rest], items, wildcard, takes) {
  if (token === undefined) return items.length === 0;
  const goesOn = (from) => matchesNaively(rest, items.slice(from), wildcard, takes);
  if (token === wildcard) return [...items.keys(), items.length].some(goesOn);
  return items.length > 0 && takes(token, items[0]) && goesOn(1);
}

function reference(segments, value) {
  const parts = value.split('/');
  if (segments.includes('**') && parts.includes('..')) return false;
  const whole = segments.at(-1) === '**' ? [...segments, ['*']] : segments;
  return matchesNaively(whole, parts, '**', (tokens, part) =>
    matchesNaively(tokens, [...part], '*', (token, character) => TOKENS[token].test(character)),
  );
}

const segment = fc.oneof(
  fc.constant('**'),
  fc
    .array(fc.constantFrom('*', '*', '*', ...Object.keys(TOKENS)), { maxLength: 3 })
    .filter((tokens) => tokens.join('') !== '**'),
);

fuzz(
  'a glob agrees with a matcher that tries every split',
  fc.tuple(fc.array(segment, { minLength: 1, maxLength: 4 }), textOf([...'aab//.*]😀\n'], 6)),
  ([segments, value]) => {
    const pattern = segments.map((tokens) => [tokens].flat().join('')).join('/');
    // As in Go, a negated class may take a slash, which the reference has no way to say.
    fc.pre(segments.includes('**') || !pattern.includes('[^') || !value.includes('/'));
    expect(compileGlob(pattern)(value)).toBe(reference(segments, value));
  },
  { share: 5 },
);

fuzz(
  'any pattern is refused or compiled, and once escaped matches only itself',
  textOf([...'a*?[]^-\\/😀']),
  (text) => {
    unlessRefused('bad_input', () => compileGlob(text))?.(text);
    const matches = compileGlob(text.replace(/[*?[\\]/g, '\\$&'));
    expect([matches(text), matches(`${text}a`), matches(`a${text}`)]).toEqual([true, false, false]);
  },
);
