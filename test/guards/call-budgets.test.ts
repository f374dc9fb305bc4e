import { expect, test } from 'vitest';
import { fakeAgent } from '../harness/agent.js';
import { guardedBy } from './guarded.js';

test('a run budget holds when different tools race', async () => {
  const { agent } = await guardedBy('{kind: run_budget, max_calls: 5}');
  await Promise.all(Array.from({ length: 20 }, (_, index) => agent.call(`tool_${index % 4}`, { index })));
  expect(agent.effects).toHaveLength(5);
});

test('a call that overdraws one budget is charged to none', async () => {
  const { runs } = await guardedBy(
    '{kind: run_budget, max_calls: 3, max_calls_per_tool: 2, arg: sum, max_total: 10}',
  );
  expect(await runs('pay', { sum: 11 })).toBe(false);
  expect(await runs('pay', { sum: 4 })).toBe(true);
  expect(await runs('PAY', { sum: 6 })).toBe(true);
  expect(await runs('pay', { sum: 0 })).toBe(false);
  expect(await runs('read')).toBe(true);
  expect(await runs('write')).toBe(false);
});

test('a child run shares the budget, and a restart keeps it', async () => {
  const { gate, runs } = await guardedBy('{kind: per_tool_budget, tools: [send], max_calls: "1"}');
  expect(await runs('send')).toBe(true);
  await gate.restart();
  expect((await fakeAgent(gate, { runId: 'child', parentRunId: 'run-1' }).call('send')).ran).toBe(false);
  expect(await runs('read')).toBe(true);
});

test('each named tool has its own cap, and others have none', async () => {
  const { agent } = await guardedBy('{kind: per_tool_budget, max_calls: {send: 1, "get_*": 2}}');
  for (const tool of ['send', 'get_a', 'read'])
    for (const index of [1, 2, 3]) await agent.call(tool, { index });
  expect(agent.effects.map(({ tool }) => tool).join()).toBe('send,get_a,get_a,read,read,read');
});

test('a revoked permit gives its amount back', async () => {
  const { gate, runs } = await guardedBy('{kind: monetary_limit, arg: sum, max_total: 100}');
  const held = await gate.ask({ tool: 'pay', args: { sum: 100 }, run_id: 'run-1' });
  expect(await runs('pay', { sum: 1 })).toBe(false);
  await gate.revoke(held);
  expect(await runs('pay', { sum: 99 })).toBe(true);
});

test('amounts add up exactly, over every item', async () => {
  const { runs } = await guardedBy('{kind: monetary_limit, arg: /lines/*/sum, max_total: 0.3}');
  expect(await runs('pay', { lines: [{ sum: 0.1 }, { sum: '0.2' }] })).toBe(true);
  expect(await runs('pay', '{"lines": [{"sum": 1e-30}]}')).toBe(false);
  expect(await runs('pay', { lines: '[{"sum": 9}]' })).toBe(false);
});

test('an amount that cannot be counted, or hides under another case, pays nothing', async () => {
  const { agent } = await guardedBy('{kind: monetary_limit, arg: sum, max_total: 100}');
  for (const sum of [-1, '1,5', '$5', '(5)', '', null, true, [5]]) await agent.call('pay', { sum });
  await agent.call('pay', '{"sum": 1e999999999}');
  await agent.call('pay', { sum: 1, SUM: 500 });
  await agent.call('pay', { sum: 5 });
  expect(agent.effects).toEqual([{ tool: 'pay', args: { sum: 5 } }]);
});

test('a human can approve an overdraft, which is then counted', async () => {
  const { gate, agent } = await guardedBy(
    '{kind: monetary_limit, arg: sum, max_total: 100, on_block: approve}',
  );
  const asked = await agent.call('pay', { sum: 150 });
  expect(asked.ran).toBe(false);
  await gate.approve(asked.answer);
  expect((await asked.resume()).ran).toBe(true);
  expect((await agent.call('pay', { sum: 1 })).ran).toBe(false);
});
