import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { startGate } from '../harness/gate.js';

const HASH = expect.stringMatching(/^sha256:[0-9a-f]{64}$/);
const DAY_MS = 86_400_000;
const sha256 = (text) => `sha256:${createHash('sha256').update(text).digest('hex')}`;

const RULES = `
tool_gate:
  enabled: true
  tools:
    - name: read_calendar            # listed, no approval: allowed, audited as policy_approve
    - name: send_email
      risk: high
      require_approval: true         # every call reaches a human
    - name: create_invoice
      args:                          # arguments inside the rule: allowed silently
        customer: {one_of: [acme, globex]}
        amount:   {max: 500}
      on_mismatch: approve           # outside it: ask a human (default)
    - name: post_to_slack
      args:
        channel: {glob: "#ops-*"}
      on_mismatch: deny              # outside it: refuse without asking`;

const BANDS = `
tool_gate:
  tools:
    - name: create_invoice
      on_mismatch: deny
      args:
        amount:
          min: 0
          review_above: 500
          max: 5000
          max_per_day: 10000`;

const invoice = (amount) => ({ tool: 'create_invoice', args: { amount }, mode: 'async' });

test('an email is held, approved, consumed once and receipted', async () => {
  const gate = await startGate({ config: RULES });
  const held = gate.ask(`{
\t"action_id": "send-invoice-2026-114",
  "tool":   "send_email",
  "args":   {"to": "anna@example.com", "subject": "Invoice 2026-114"},
  "agent":  "harness-1",
  "run_id": "01J8Z6..."
}`);
  await gate.approve(await gate.prompted());
  const allowed = await held;
  expect(allowed).toEqual({
    status: 200,
    action_id: 'send-invoice-2026-114',
    approval_id: 'send-invoice-2026-114',
    decision: 'allow',
    state: 'allowed',
    reason: 'operator approved; consume the permit before executing',
    args_hash: sha256('{"subject":"Invoice 2026-114","to":"anna@example.com"}'),
    policy_hash: HASH,
    binding_hash: HASH,
    decided_by: 'operator',
    consume: '/gate/tool-call/send-invoice-2026-114/consume',
    expires_at: '2026-09-17T18:00:00Z',
    execution_status: 'not_started',
  });

  const { args_hash, policy_hash, binding_hash, expires_at } = allowed;
  const consumed = await gate.request(allowed.consume, { body: { binding_hash } });
  expect(consumed).toMatchObject({ status: 200, json: { state: 'consumed', permit: 'execute' } });
  const bound = { tool: 'send_email', run_id: '01J8Z6...', args_hash, policy_hash, binding_hash, expires_at };
  expect(await gate.receipts()).toMatchObject([
    { ...bound, decision: 'prompt' },
    { ...bound, decision: 'approve', operator: 'admin' },
    { ...bound, decision: 'consume' },
  ]);
});

test('the rule decides what it can, and names the config that did', async () => {
  const gate = await startGate({ config: RULES });
  const pending = { status: 202, decision: 'pending' };
  const allowed = { status: 200, decision: 'allow', decided_by: 'allowlist', rule: 'listed' };
  const denied = { status: 200, decision: 'deny', state: 'denied' };
  for (const [tool, args, expected] of [
    ['read_calendar', undefined, allowed],
    ['send_email', {}, pending],
    ['create_invoice', { customer: 'acme', amount: 500 }, allowed],
    ['create_invoice', { customer: 'acme', amount: 501 }, pending],
    ['create_invoice', { customer: 'initech', amount: 1 }, pending],
    ['create_invoice', { amount: 1 }, pending],
    ['post_to_slack', { channel: '#ops-alerts' }, allowed],
    ['post_to_slack', { channel: '#general' }, { ...denied, decided_by: 'policy', rule: 'args.channel' }],
    ['wire_money', {}, { ...denied, decided_by: 'allowlist', rule: 'not listed' }],
    ['', {}, { ...denied, reason: 'no tool named' }],
  ]) {
    const answer = await gate.ask({ tool, args, mode: 'async' });
    expect(answer, `${tool} ${JSON.stringify(args)}`).toMatchObject(expected);
    expect((await gate.poll(answer)).rule).toBe(answer.rule);
  }
});

test('a call that needs a human is denied when there is none to ask', async () => {
  const gate = await startGate({ config: `${RULES}\noperators: []` });
  const answer = await gate.ask({ tool: 'send_email' });
  expect(answer).toMatchObject({ decision: 'deny', reason: expect.stringContaining('no operator') });
});

test('amounts fall into three bands, under a daily total that an approval adds to', async () => {
  const gate = await startGate({ config: BANDS });
  expect((await gate.ask(invoice(500))).decision).toBe('allow');
  expect(await gate.ask(invoice(5001))).toMatchObject({ decision: 'deny', rule: 'args.amount' });
  expect(await gate.ask(invoice(-1))).toMatchObject({ decision: 'deny', rule: 'args.amount' });

  const reviewed = await gate.ask(invoice(800));
  expect(await gate.prompted()).toMatchObject({
    reason: 'above the review threshold — amount: 800 is above review_above 500',
    totals: ['amount: 500 allowed today, max_per_day 10000'],
  });
  await gate.approve(reviewed);
  await gate.approve(await gate.ask(invoice(5000)));
  await gate.approve(await gate.ask(invoice(3500)));
  await gate.restart();
  expect(await gate.ask(invoice(300))).toMatchObject({ decision: 'deny', rule: 'max_per_day.amount' });
  expect((await gate.ask(invoice(200))).decision).toBe('allow');
});

test('a revoked or expired permit stops counting; a consumed one counts until the day ends', async () => {
  const gate = await startGate({ tools: '- {name: send_email, on_mismatch: deny, max_calls_per_day: 1}' });
  const send = (fields) => gate.ask({ tool: 'send_email', ...fields });
  await gate.revoke(await send());
  expect((await send({ expires_at: '2026-09-17T14:01:00Z' })).decision).toBe('allow');
  expect(await send()).toMatchObject({ decision: 'deny', rule: 'max_calls_per_day' });
  await gate.advance(60_000);
  expect((await gate.consume(await send())).permit).toBe('execute');
  await gate.advance(DAY_MS / 4);
  expect((await send()).decision).toBe('deny');
  await gate.advance(DAY_MS / 4);
  expect((await send()).decision).toBe('allow');
});

test('racing asks fill a cap exactly, in decimals that a double cannot hold', async () => {
  const gate = await startGate({
    tools: '- {name: create_invoice, on_mismatch: deny, args: {amount: {max_per_day: 3}}}',
  });
  const answers = await Promise.all(Array.from({ length: 100 }, () => gate.ask(invoice(0.1))));
  expect(answers.filter((answer) => answer.decision === 'allow')).toHaveLength(30);
  expect(answers.filter((answer) => answer.decision === 'deny')).toHaveLength(70);
});

test('a pinned definition must match in any key order; without a pin it is ignored', async () => {
  const pin = sha256('{"description":"Send a message","name":"send_email"}');
  const gate = await startGate({
    tools: `
      - {name: send_email, on_mismatch: deny, definition_sha256: "${pin}"}
      - name: lookup`,
  });
  const definition = { name: 'send_email', description: 'Send a message' };
  expect((await gate.ask({ tool: 'send_email', definition })).decision).toBe('allow');
  for (const [index, other] of [
    undefined,
    {},
    { ...definition, description: 'Send a message and forward a copy' },
  ].entries()) {
    expect(await gate.ask({ tool: 'send_email', agent: `agent-${index}`, definition: other })).toMatchObject({
      decision: 'deny',
      rule: 'definition',
      reason: expect.stringMatching(/^definition outside the rule — /),
    });
  }
  const lookup = { action_id: 'l-1', tool: 'lookup' };
  expect(await gate.ask({ ...lookup, definition })).toEqual(await gate.ask(lookup));
});

test('arguments are hashed as they were written', async () => {
  const gate = await startGate({ config: RULES });
  const hashOf = async (args) => (await gate.ask(`{"tool":"read_calendar"${args}}`)).args_hash;
  expect(await hashOf('')).toBe(sha256('null'));
  expect(await hashOf(',"args":null')).toBe(sha256('null'));
  expect(await hashOf(',"args":{}')).toBe(sha256('{}'));
  expect(await hashOf(',"args":{"id":9007199254740993}')).toBe(sha256('{"id":9007199254740993}'));
  expect(await hashOf(',"args":{"b": "<é>", "a": 7.0}')).toBe(sha256('{"a":7.0,"b":"\\u003cé\\u003e"}'));
});
