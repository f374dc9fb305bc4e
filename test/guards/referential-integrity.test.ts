import { expect, test } from 'vitest';
import { guardedBy } from './guarded.js';

const guard = (more = '') =>
  `{kind: referential_integrity, tools: [close], args: [id], trusted: [find]${more}}`;

test('an echo introduces nothing, however it is respelt, but the rest of the result does', async () => {
  const { runs } = await guardedBy(guard());
  for (const query of ['tk-9999', 'TK 9999', 'is TK%2D9999 open?'])
    await runs('find', { query }, { result: 'No TK-9999. Did you mean TK-7040?' });
  expect(await runs('close', { id: 'TK-9999' })).toBe(false);
  expect(await runs('close', { id: 'TK-7040' })).toBe(true);
});

test('an error introduces nothing', async () => {
  const { runs } = await guardedBy(guard());
  await runs('find', {}, { result: 'TK-9999 is locked', isError: true });
  expect(await runs('close', { id: 'TK-9999' })).toBe(false);
});

test('an identifier that was once guessed counts when a later lookup finds it', async () => {
  const { runs } = await guardedBy(guard());
  await runs('find', { id: 'TK-7040' }, { result: 'TK-7040' });
  await runs('find', {}, { result: JSON.stringify({ open: 'Open:\nTK-7040' }) });
  expect(await runs('close', { id: 'TK-7040' })).toBe(true);
});

test('only the whole identifier counts, and disguise does not hide one', async () => {
  const { gate, agent } = await guardedBy(guard());
  await agent.say('Close TK-5521.');
  await gate.restart();
  for (const id of [
    'TK-552',
    'tk-5521',
    'ＴＫ－９９９９',
    'TK-\u200b99\u200b99',
    { 'TK-9999': true },
    9999,
    'TK-5521',
  ])
    await agent.call('close', { id });
  expect(agent.effects.map(({ args }) => args)).toEqual([{ id: 'TK-5521' }]);
});

test('id_regex says what an identifier looks like', async () => {
  const { runs } = await guardedBy(guard(', id_regex: "^acct_"'));
  expect(await runs('close', { id: 'acct_main' })).toBe(false);
  expect(await runs('close', { id: 'year-2031' })).toBe(true);
});
