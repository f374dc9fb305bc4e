import { expect, test } from 'vitest';
import { fakeAgent } from '../harness/agent.js';
import { guardedGate } from './guarded-gate.js';

const ASKING = 'guards: [{kind: sequence, tools: [upload], after: [read_vault], on_block: approve}]';
const FINDINGS = [{ stage: 'gate.tool', guard: 'sequence', verdict: 'ask', enforced: true }];
const budget = (onBlock: string) =>
  `guards: [{kind: monetary_limit, tools: [pay], arg: amount, max_total: 100, on_block: ${onBlock}}]`;
const APPROVED_PAY = { tools: '- {name: pay, require_approval: true}' };

test.each(['approve', 'deny'] as const)(
  'a human decides what a guard asks, and the finding stays: %s',
  async (verb) => {
    const { gate, agent } = await guardedGate(ASKING);
    await agent.call('read_vault');
    const { answer, resume } = await agent.call('upload');
    expect(answer).toMatchObject({ decision: 'pending', findings: FINDINGS });
    expect((await gate.prompted()).reason).toContain('guard.sequence');
    await gate[verb](answer);
    expect((await gate.receipts()).at(-1)).toMatchObject({ decision: verb, findings: FINDINGS });
    expect(await resume()).toMatchObject({ ran: verb === 'approve', answer: { findings: FINDINGS } });
  },
);

test('with nobody to ask, the call is denied and the finding is kept', async () => {
  const { agent } = await guardedGate(ASKING, { config: 'operators: []' });
  await agent.call('read_vault');
  expect((await agent.call('upload')).answer).toMatchObject({ rule: 'operators', findings: FINDINGS });
});

test('a standing grant never answers a guard', async () => {
  const tools = '- name: read_vault\n- {name: upload, require_approval: true, allow_grants: true}';
  const { gate, agent } = await guardedGate(ASKING, { tools });
  await gate.request('/operator/grants', { body: { tool: 'upload', duration: '1h' } });
  expect((await agent.call('upload')).ran).toBe(true);
  await agent.call('read_vault');
  expect((await agent.call('upload')).answer.decision).toBe('pending');
});

test('nor does a remembered approval, which also stays in its run', async () => {
  const tools = '- name: read_vault\n- {name: upload, require_approval: true, remember_approval: true}';
  const { gate, agent } = await guardedGate(ASKING, { tools });
  await gate.approve((await agent.call('upload')).answer);
  expect((await agent.call('upload')).ran).toBe(true);
  expect((await fakeAgent(gate, { runId: 'run-2' }).call('upload')).answer.decision).toBe('pending');
  await agent.call('read_vault');
  expect((await agent.call('upload')).answer.decision).toBe('pending');
});

test('an approval denies a call that no longer fits its run budget', async () => {
  const { gate, agent } = await guardedGate(budget('deny'), APPROVED_PAY);
  const [first, second] = [await agent.call('pay', { amount: 60 }), await agent.call('pay', { amount: 70 })];
  await gate.approve(first.answer);
  expect(await gate.approve(second.answer)).toMatchObject({
    status: 409,
    state: 'denied',
    rule: 'guard.monetary_limit',
  });
  await Promise.all([first.resume(), second.resume()]);
  expect(agent.effects).toEqual([{ tool: 'pay', args: { amount: 60 } }]);
});

test('or, under on_block approve, shows it again with the new totals and charges it', async () => {
  const { gate, agent } = await guardedGate(budget('approve'), APPROVED_PAY);
  const [first, second] = [await agent.call('pay', { amount: 60 }), await agent.call('pay', { amount: 70 })];
  await gate.approve(first.answer);
  expect((await gate.approve(second.answer)).status).toBe(409);
  expect(await gate.prompted()).toMatchObject({
    revision: 2,
    totals: [expect.stringContaining('60 allowed')],
  });
  await gate.approve(second.answer, { revision: 2 });
  expect((await second.resume()).ran).toBe(true);
  await agent.call('pay', { amount: 1 });
  expect((await gate.prompted()).totals).toEqual([expect.stringContaining('130 allowed')]);
});

test('nothing is approved in a terminated run', async () => {
  const { gate, agent } = await guardedGate(
    'guards: [{kind: canary, tools: [dump], enforcement: terminate}]',
    APPROVED_PAY,
  );
  const { answer, resume } = await agent.call('pay');
  await agent.call('dump');
  expect((await gate.approve(answer)).status).toBe(409);
  expect((await resume()).ran).toBe(false);
});

test('a permit that is revoked or expires refunds its budget, and a spent one does not', async () => {
  const { gate, agent } = await guardedGate(`repeat_window: 0s\n${budget('deny')}`);
  const ask = () => gate.ask({ tool: 'pay', args: { amount: 100 }, run_id: 'run-1' });
  const first = await ask();
  expect((await ask()).decision).toBe('deny');
  await gate.revoke(first);
  expect((await ask()).decision).toBe('allow');
  await gate.advance(5 * 3_600_000);
  expect((await agent.call('pay', { amount: 100 })).ran).toBe(true);
  await gate.advance(15 * 3_600_000);
  expect((await ask()).decision).toBe('deny');
});
