import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compileGlob } from '../../src/wire/glob.js';

test('patterns that make a backtracking matcher hang are answered', () => {
  expect(compileGlob(`${'*a'.repeat(30)}b`)('a'.repeat(100_000))).toBe(false);
  expect(compileGlob(`${'**/a/'.repeat(30)}b`)('a/'.repeat(50_000))).toBe(false);
});

test('a glob agrees with the regular expression that it stands for', () => {
  const segment = fc.oneof(
    fc.constant('**'),
    fc.string({ unit: fc.constantFrom('a', 'b', '*', '?'), maxLength: 3 }),
  );
  const value = fc.string({ unit: fc.constantFrom('a', 'b', '/'), maxLength: 6 });
  const agrees = (segments, text) => {
    const parts = segments.map((part, index) => {
      if (part === '**') return index === segments.length - 1 ? '(?:[^/]*/)+' : '(?:[^/]*/)*';
      return `${part.replaceAll('*', '[^/]*').replaceAll('?', '[^/]')}/`;
    });
    return compileGlob(segments.join('/'))(text) === new RegExp(`^${parts.join('')}$`).test(`${text}/`);
  };
  fc.assert(fc.property(fc.array(segment, { minLength: 1, maxLength: 4 }), value, agrees), {
    seed: 1,
    numRuns: 5000,
  });
});
