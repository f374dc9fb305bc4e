/** Rows of docs/compatibility.md that no other test holds. */
import { expect, test } from 'vitest';
import { startGate } from '../harness/gate.js';
import { MINUTE_MS, propose } from './operating.js';

test("Go's other spellings of a number are not numbers", async () => {
  const gate = await startGate({ tools: '- {name: refund, on_mismatch: deny, args: {amount: {max: 100}}}' });
  for (const amount of ['1_0', '0x1p4'])
    expect((await gate.ask({ tool: 'refund', args: { amount } })).rule).toBe('args.amount');
  expect((await gate.ask({ tool: 'refund', args: { amount: '10' } })).decision).toBe('allow');
});

test('an approved call counts on the day of its approval', async () => {
  const gate = await startGate(
    { tools: '- {name: send_email, require_approval: true, max_calls_per_day: 5}' },
    { startAtMs: Date.parse('2026-09-17T23:59:00Z') },
  );
  const asked = await propose(gate);
  await gate.advance(2 * MINUTE_MS);
  await gate.approve(asked);
  expect((await gate.engine.call('status')).caps).toMatchObject([{ used: '1' }]);
});

test('a mismatch prompt shows the totals, and a negative amount does not lower them', async () => {
  const gate = await startGate({ tools: '- {name: send_email, args: {amount: {max_per_day: 100}}}' });
  await propose(gate, { args: { amount: 60 } });
  const negative = await propose(gate, { args: { amount: -50 } });
  expect((await gate.prompted()).totals).toEqual([expect.stringContaining('60 allowed today')]);
  expect((await gate.approve(negative)).state).toBe('allowed');
  expect((await gate.engine.call('status')).caps).toMatchObject([{ used: '60' }]);
});
