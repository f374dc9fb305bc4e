import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { BUGS } from './planted-bugs.js';

test.for(BUGS)('the edit for "$name" still applies', ({ file, from }) => {
  const source = readFileSync(new URL(`../../src/${file}`, import.meta.url), 'utf8');
  expect(source.split(from).length - 1, `places in src/${file} that hold \`${from}\``).toBe(1);
});
