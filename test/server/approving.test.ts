import { expect, test } from 'vitest';
import { AGENT_TOKEN, startGate } from '../harness/gate.js';

const tools = '- {name: send_email, risk: high}';
const email = { tool: 'send_email', args: { to: 'anna@example.com' }, mode: 'async' };

test('an operator sees the call in full, every number digit for digit', async () => {
  const gate = await startGate({ tools });
  const context = { agent: 'billing', run_id: 'r-1', cwd: '/srv/app', server: 'mail' };
  const first = await gate.ask({ ...email, ...context, args: { id: 9007199254740993n } });
  const second = await gate.ask({ ...email, args: { id: 9007199254740992n } });
  expect(first.args_hash).not.toBe(second.args_hash);

  const list = await gate.request('/operator/pending');
  expect(list.text).toMatch(/"args":\{"id":9007199254740993\}.*"args":\{"id":9007199254740992\}/);
  expect(list.json.pending[0]).toMatchObject({ ...context, tool: 'send_email', risk: 'high', revision: 1 });
  expect(list.headers['cache-control']).toBe('no-store');

  const path = `/operator/actions/${first.action_id}`;
  expect((await gate.request(path)).text).toContain('"args":{"id":9007199254740993}');
  await gate.deny(first);
  const decided = await gate.request(path);
  expect([decided.json.state, decided.json.approval]).toEqual(['denied', undefined]);
});

test("a denial's note reaches the agent and the receipt", async () => {
  const gate = await startGate({ tools });
  const held = gate.ask({ ...email, mode: 'sync' });
  const note = 'use the billing address';
  expect((await gate.deny(await gate.prompted(), { note })).status).toBe(200);
  expect(await held).toMatchObject({ status: 200, decision: 'deny', decided_by: 'operator', note });
  expect((await gate.receipts()).at(-1)).toMatchObject({ decision: 'deny', operator: 'admin', note });
});

test("an agent's token can neither approve nor look", async () => {
  const gate = await startGate({ tools });
  const asked = await gate.ask(email);
  const asAgent = { token: AGENT_TOKEN };
  expect(await gate.approve(asked, {}, asAgent)).toEqual({
    status: 403,
    error: expect.stringContaining('never approve'),
  });
  for (const path of ['pending', 'machine', `actions/${asked.action_id}`])
    expect((await gate.request(`/operator/${path}`, asAgent)).status).toBe(403);
  expect((await gate.poll(asked)).state).toBe('pending');
});

test('when two operators decide at once, one decision counts', async () => {
  const config = 'operators: [{name: ana, token_env: ANA}, {name: ben, token_env: BEN}]';
  const gate = await startGate(
    { tools, config },
    { env: { ANA: 'the-long-token-of-ana', BEN: 'the-long-token-of-ben' } },
  );
  const asked = await gate.ask(email);
  const [approval, denial] = await Promise.all([
    gate.approve(asked, {}, { token: 'the-long-token-of-ana' }),
    gate.deny(asked, {}, { token: 'the-long-token-of-ben' }),
  ]);
  expect([approval.status, denial.status].sort()).toEqual([200, 409]);
  const winner =
    approval.status === 200 ? { operator: 'ana', state: 'allowed' } : { operator: 'ben', state: 'denied' };
  expect(await gate.receipts()).toMatchObject([{ decision: 'prompt' }, winner]);
});

test('an approval after the window has closed releases nothing', async () => {
  const gate = await startGate({ tools, config: 'timeouts: {operator_approval: 10m}' });
  const asked = await gate.ask(email);
  await gate.advance(600_000);
  expect(await gate.pending()).toEqual([]);
  expect(await gate.approve(asked)).toMatchObject({ status: 409, decision: 'deny', state: 'expired' });
});

/** 5,000 of 10,000 are spent, two asks of 4,000 were shown, and the first is approved. */
async function secondOfTwo(onMismatch) {
  const gate = await startGate({
    tools: `- {name: pay, require_approval: true, on_mismatch: ${onMismatch}, args: {amount: {max_per_day: 10000}}}`,
  });
  const pay = (amount, to) => gate.ask({ tool: 'pay', args: { amount, to }, mode: 'async' });
  await gate.approve(await pay(5000, 'a'));
  const [first, second] = [await pay(4000, 'b'), await pay(4000, 'c')];
  expect((await gate.approve(first)).status).toBe(200);
  return { gate, second };
}

test('an approval that no longer fits its cap is denied', async () => {
  const { gate, second } = await secondOfTwo('deny');
  expect(await gate.approve(second)).toMatchObject({
    status: 409,
    state: 'denied',
    rule: 'max_per_day.amount',
  });
});

test('where a human may pass the cap, they first see the new total', async () => {
  const { gate, second } = await secondOfTwo('approve');
  expect(await gate.approve(second)).toMatchObject({ status: 409, state: 'pending', revision: 2 });
  expect(await gate.pending()).toMatchObject([{ totals: ['amount: 9000 allowed today, max_per_day 10000'] }]);
  expect(await gate.approve(second)).toMatchObject({ status: 409, state: 'pending' });
  expect(await gate.approve(second, { revision: 2 })).toMatchObject({ status: 200, state: 'allowed' });
});

test('the statechart has every step that an action takes', async () => {
  const gate = await startGate({ tools });
  const steps = [];
  gate.engine.subscribe(({ event, from, to }) => steps.push({ event, from, to }));
  await gate.complete(await gate.consume(await gate.approve(await gate.ask(email))));

  const { json: chart } = await gate.request('/operator/machine');
  expect(chart.initial).toBe('pending');
  expect(chart.states.map(({ name }) => name).sort()).toEqual([
    'allowed',
    'consumed',
    'denied',
    'expired',
    'pending',
  ]);
  expect(steps).toHaveLength(4);
  for (const step of steps) expect(chart.transitions).toContainEqual(expect.objectContaining(step));
  expect(chart.transitions).toContainEqual({
    event: 'consume',
    from: 'allowed',
    to: 'consumed',
    guard: 'mayConsume',
  });
});
