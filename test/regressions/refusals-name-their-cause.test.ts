import { expect, test } from 'vitest';
import { startGate } from '../harness/gate.js';

test('a retry after a policy edit is not told to run a consumed call again', async () => {
  const gate = await startGate({ tools: '- name: send' });
  await gate.consume(await gate.ask({ action_id: 'spent', tool: 'send' }));
  await gate.ask({ action_id: 'unspent', tool: 'send' });
  await gate.restart({ tools: '- {name: send, max_calls_per_day: 9}' });

  const spent = await gate.ask({ action_id: 'spent', tool: 'send' });
  expect(spent).toMatchObject({ status: 409, reason: expect.stringContaining('already consumed') });
  const unspent = await gate.ask({ action_id: 'unspent', tool: 'send' });
  expect(unspent.reason).toContain('use a new action_id');
  const another = await gate.ask({ action_id: 'spent', tool: 'send', args: { to: 'elsewhere' } });
  expect(another.reason).toContain('use a new action_id');
});

test('a revoke that comes too late names the consume, not the rule that allowed the call', async () => {
  const gate = await startGate({ tools: '- name: send' });
  const allowed = await gate.ask({ tool: 'send' });
  await gate.consume(allowed);
  expect(await gate.revoke(allowed)).toMatchObject({ status: 409, rule: 'already_consumed' });
});

test('the stored reason for a call over a cap cannot be read as a pass', async () => {
  const gate = await startGate({ tools: '- {name: pay, on_mismatch: deny, args: {sum: {max_per_day: 5}}}' });
  const denied = await gate.ask({ tool: 'pay', args: { sum: 6 } });
  expect((await gate.poll(denied)).reason).toContain('would exceed max_per_day 5');
});
