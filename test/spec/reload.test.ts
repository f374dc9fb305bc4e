import { expect, test } from 'vitest';
import { startGate } from '../harness/gate.js';
import { propose, reloadWith } from './operating.js';

const tools = `
  - {name: send_email, require_approval: true}
  - {name: refund, require_approval: true, max_calls_per_day: 5}`;

test('prompts and permits of an unchanged rule stay, and those of a changed rule end', async () => {
  const gate = await startGate({ tools });
  const permitFor = async (tool: string) => gate.approve(await propose(gate, { tool, args: {} }));
  const [emailPermit, refundPermit] = [await permitFor('send_email'), await permitFor('refund')];
  const email = await propose(gate);
  const held = propose(gate, { tool: 'refund', mode: 'sync' });
  await expect.poll(gate.pending).toHaveLength(2);

  expect(await reloadWith(gate, 'per_day: 5', 'per_day: 6')).toEqual({ closedPrompts: 1 });
  expect(await held).toMatchObject({ decision: 'deny', state: 'expired', rule: 'policy_changed' });
  expect(await gate.consume(refundPermit)).toMatchObject({ status: 409, rule: 'policy_changed' });
  expect((await gate.consume(emailPermit)).permit).toBe('execute');
  expect((await propose(gate)).action_id).toBe(email.action_id);
  expect((await gate.approve(email)).state).toBe('allowed');
  expect(await gate.receipts()).toContainEqual(
    expect.objectContaining({ decision: 'reload', operator: 'admin' }),
  );
});

test("the next ask meets the new rules, and today's totals carry over", async () => {
  const gate = await startGate({ tools: '- {name: refund, on_mismatch: deny, max_calls_per_day: 5}' });
  await gate.consume(await gate.ask({ tool: 'refund' }));
  await reloadWith(gate, 'per_day: 5}', 'per_day: 1}\n    - {name: lookup}');
  expect((await gate.ask({ tool: 'refund' })).rule).toBe('max_calls_per_day');
  expect((await gate.ask({ tool: 'lookup' })).decision).toBe('allow');
});

test('asks that race a reload are each decided and bound under one policy', async () => {
  const gate = await startGate({ tools: '- {name: refund, on_mismatch: deny, args: {n: {min: 0}}}' });
  const before = await gate.ask({ tool: 'refund', args: { n: 0 } });
  const asks = Array.from({ length: 40 }, (_, n) => gate.ask({ tool: 'refund', args: { n } }));
  await Promise.race(asks);
  await reloadWith(gate, 'min: 0', 'min: 100');
  for (const answer of await Promise.all(asks))
    expect(answer.decision).toBe(answer.policy_hash === before.policy_hash ? 'allow' : 'deny');
});
