import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { inHalves } from '../../src/machines/thread/backlog.js';

test('a long backlog is taken half at a time, a short one whole, and all in order', async () => {
  const taken = [];
  const add = inHalves((item) => taken.push(item));
  const items = Array.from({ length: 200 }, (_, index) => index);
  add(items.slice(0, 160));
  add(items.slice(160));

  const progress = new Set([taken.length]);
  while (taken.length < items.length) progress.add(await nextTurn().then(() => taken.length));
  expect([...progress]).toEqual([80, 140, 172, 200]);
  expect(taken).toEqual(items);
});
