import { expect, test } from 'vitest';
import { type Gate, startGate } from '../harness/gate.js';
import { MINUTE_MS, propose, reloadWith } from './operating.js';

const rule = (settings = '') =>
  `- {name: send_email, require_approval: true, allow_grants: true, ${settings}}`;
const tools = rule();

function grant(gate: Gate, changes: object = {}) {
  const request = { tool: 'send_email', operator: 'admin', durationMs: 30 * MINUTE_MS, ...changes };
  return gate.engine.call('grant', request);
}

test('a grant allows without a prompt, and the receipt names it, its issuer and the use', async () => {
  const gate = await startGate({ tools, config: 'telegram: {security: {allowed_users: [111111]}}' });
  const { id } = await grant(gate, { operator: 'telegram:111111', uses: 20 });
  expect(id).toMatch(/^g_[0-9a-f]{12}$/);
  await propose(gate);
  await propose(gate, { action_id: 'retried' });
  await propose(gate, { action_id: 'retried' });
  const third = await propose(gate);
  expect(third).toMatchObject({ status: 200, decision: 'allow', decided_by: 'grant', rule: `grant:${id}` });
  expect((await gate.receipts()).at(-1)).toMatchObject({
    decision: 'policy_approve',
    reason: `standing grant ${id} by operator 111111, use 3 of 20`,
  });
  expect((await gate.consume(third)).permit).toBe('execute');
  expect(await gate.engine.call('grants')).toMatchObject([{ id, uses: 20, used: 3 }]);
});

test('racing calls take each use once', async () => {
  const gate = await startGate({ tools });
  await grant(gate, { uses: 5 });
  const answers = await Promise.all(Array.from({ length: 20 }, (_, n) => propose(gate, { args: { n } })));
  const reasons = answers.filter(({ decision }) => decision === 'allow').map(({ reason }) => reason);
  expect(
    reasons
      .map((reason) => /use (\d) of 5/.exec(reason)?.[1])
      .sort()
      .join(''),
  ).toBe('12345');
  expect(await gate.pending()).toHaveLength(15);
  expect(await gate.engine.call('grants')).toEqual([]);
});

test('the earliest-expiring grant that covers the agent and the tool is used', async () => {
  const gate = await startGate({ tools: `${tools}\n${tools.replace('send_email', 'send')}` });
  const long = await grant(gate);
  const short = await grant(gate, { durationMs: 2 * MINUTE_MS, agent: 'inbox' });
  expect((await propose(gate)).rule).toBe(`grant:${short.id}`);
  expect((await propose(gate, { agent: 'billing' })).rule).toBe(`grant:${long.id}`);
  expect((await propose(gate, { tool: 'send' })).state).toBe('pending');
});

test('a grant survives a restart and ends on time', async () => {
  const gate = await startGate({ tools });
  await grant(gate);
  await gate.restart();
  await gate.advance(30 * MINUTE_MS - 1);
  expect((await propose(gate)).decided_by).toBe('grant');
  await gate.advance(1);
  expect((await propose(gate)).state).toBe('pending');
});

test('ungrant ends it now, with a receipt', async () => {
  const gate = await startGate({ tools });
  const { id } = await grant(gate);
  await gate.engine.call('ungrant', { id, operator: 'admin' });
  expect((await propose(gate)).state).toBe('pending');
  expect((await gate.receipts()).map(({ decision }) => decision)).toEqual(['grant', 'ungrant', 'prompt']);
  await expect(gate.engine.call('ungrant', { id, operator: 'admin' })).rejects.toThrow('no live grant');
});

test.each([
  ['arguments outside the rule', 'args: {amount: {max: 100}}', { amount: 101 }],
  ['a daily total', 'args: {amount: {max_per_day: 100}}', { amount: 60 }],
  ['calls per day', 'max_calls_per_day: 1', { amount: 1 }],
])('a grant does not cover %s', async (_, settings, args) => {
  const gate = await startGate({ tools: rule(settings) });
  await grant(gate);
  expect((await propose(gate, { args: { amount: 50 } })).decided_by).toBe('grant');
  expect((await propose(gate, { args })).state).toBe('pending');
  expect(await gate.engine.call('grants')).toMatchObject([{ used: 1, uses: 1000 }]);
});

test('a grant does not cover review_above, nor is it spent on a call that needs no human', async () => {
  const gate = await startGate({
    tools: '- {name: send_email, allow_grants: true, args: {n: {review_above: 5}}}',
  });
  await grant(gate);
  expect((await propose(gate, { args: { n: 6 } })).state).toBe('pending');
  expect((await propose(gate, { args: { n: 5 } })).decided_by).toBe('allowlist');
  expect(await gate.engine.call('grants')).toMatchObject([{ used: 0 }]);
});

test.each([
  ['its rule loses allow_grants', 'allow_grants: true', 'allow_grants: false'],
  ['its issuer is removed', 'name: admin', 'name: other'],
])('a grant and its permits stop applying when %s', async (_, before, after) => {
  const gate = await startGate({ tools });
  await grant(gate);
  const permit = await propose(gate);
  await reloadWith(gate, before, after);
  expect((await propose(gate)).state).toBe('pending');
  expect((await gate.consume(permit)).status).toBe(409);
  expect(await gate.engine.call('grants')).toEqual([]);
});

test('a grant outside the bounds is refused with the cause', async () => {
  const gate = await startGate({ tools: `${tools}\n- {name: refund, require_approval: true}` });
  for (const [changes, cause] of [
    [{ durationMs: MINUTE_MS - 1 }, 'between 1 minute and 24 hours'],
    [{ durationMs: 1440 * MINUTE_MS + 1 }, 'between 1 minute and 24 hours'],
    [{ uses: 0 }, 'between 1 and 1000'],
    [{ uses: 1001 }, 'between 1 and 1000'],
    [{ uses: 1.5 }, 'between 1 and 1000'],
    [{ tool: 'refund' }, 'allow_grants'],
    [{ tool: 'unknown' }, 'not in tool_gate.tools'],
    [{ operator: 'stranger' }, 'not an operator'],
  ] as const)
    await expect(grant(gate, changes)).rejects.toThrow(cause);
  for (const minutes of [1, 1440]) await grant(gate, { durationMs: minutes * MINUTE_MS, uses: 1000 });
  expect(await gate.engine.call('grants')).toHaveLength(2);
});

test('allow_grants is refused on a high-risk tool', async () => {
  await expect(startGate({ tools: rule('risk: high') })).rejects.toThrow('allow_grants');
});
