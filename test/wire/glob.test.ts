import { expect, test } from 'vitest';
import { compileGlob } from '../../src/wire/glob.js';

test('patterns that make a backtracking matcher hang are answered', () => {
  expect(compileGlob(`${'*a'.repeat(30)}b`)('a'.repeat(100_000))).toBe(false);
  expect(compileGlob(`${'**/a/'.repeat(30)}b`)('a/'.repeat(50_000))).toBe(false);
});
