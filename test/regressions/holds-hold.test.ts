import { expect, test } from 'vitest';
import { ADMIN, builtGate, DEPUTY, TOKENS } from '../harness/built-gate.js';
import { startGate } from '../harness/gate.js';

const tools = [{ name: 'read' }, { name: 'send', require_approval: true, allow_grants: true }];
const callers = [
  { name: 'billing', token_env: 'BILLING_TOKEN' },
  { name: 'inbox', token_env: 'INBOX_TOKEN' },
];

test('a contained run cannot use the permit of a prompt that it joined', async () => {
  const gate = await builtGate({ tools });
  const first = await gate.ask({ tool: 'send', run_id: 'honest' });
  const joined = await gate.ask({ tool: 'send', run_id: 'suspect', action_id: 'second' });
  expect(joined.action_id).toBe(first.action_id);
  await gate.approve(first);
  await gate.cli('gate', 'contain', 'run', 'suspect');
  for (const action_id of ['second', first.action_id])
    expect(await gate.consume({ ...first, action_id })).toMatchObject({ status: 409, rule: 'containment' });
  await gate.cli('gate', 'release', 'run', 'suspect');
  expect(await gate.consume(first)).toMatchObject({ permit: 'execute' });
});

test('an ask does not join the prompt of a contained run', async () => {
  const gate = await builtGate({ tools });
  const held = await gate.ask({ tool: 'send', run_id: 'suspect' });
  await gate.request('/operator/contain', { body: { kind: 'run', id: 'suspect' } });
  const own = await gate.ask({ tool: 'send', run_id: 'honest' });
  expect(own.action_id).not.toBe(held.action_id);
  await gate.approve(own);
  expect(await gate.consume(own)).toMatchObject({ permit: 'execute' });
});

test('the engine takes a decision only from an operator in the config', async () => {
  const gate = await startGate({ tools: '- {name: send, require_approval: true}' });
  const { action_id: actionId } = await gate.ask({ tool: 'send', mode: 'async' });
  for (const command of ['approve', 'deny'] as const)
    await expect(gate.engine.call(command, { actionId, operator: 'stranger' })).rejects.toThrow(
      'not an operator',
    );
  expect(await gate.poll(actionId)).toMatchObject({ state: 'pending' });
});

test('a release lifts only the containment that was chosen', async () => {
  const guards = [{ kind: 'block_storm', threshold: 1, contain: true }];
  const gate = await builtGate({ tools, callers, guards }, { operators: [ADMIN, DEPUTY] });
  const ask = (token: string, tool: string) => gate.ask({ tool, run_id: 'job' }, { token });
  for (const token of [TOKENS.BILLING_TOKEN, TOKENS.INBOX_TOKEN])
    for (const tool of ['unlisted', 'read']) await ask(token, tool);
  const run = { kind: 'run', id: 'job' };
  await gate.request('/operator/contain', {
    body: { ...run, reason: 'legal hold' },
    token: TOKENS.DEPUTY_TOKEN,
  });
  await gate.request('/operator/contain', { body: run });

  const own = await gate.request('/operator/release', { body: run });
  expect(own.json.remaining.map(({ by }) => by).sort()).toEqual([
    'deputy',
    'guard.block_storm',
    'guard.block_storm',
  ]);
  expect(await gate.request('/operator/release', { body: run })).toMatchObject({ status: 409 });
  expect(await gate.cli('gate', 'release', 'run', 'job')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('by deputy'),
  });

  const storm = await gate.cli(
    'gate',
    'release',
    'run',
    'job',
    '--by',
    'guard.block_storm',
    '--caller',
    'billing',
  );
  expect(storm.stdout).toContain('legal hold');
  expect(await ask(TOKENS.BILLING_TOKEN, 'read')).toMatchObject({ rule: 'containment' });
  await gate.request('/operator/release', { body: { ...run, by: 'deputy' } });
  expect(await ask(TOKENS.BILLING_TOKEN, 'read')).toMatchObject({ decision: 'allow' });
  expect(await ask(TOKENS.INBOX_TOKEN, 'read')).toMatchObject({ rule: 'containment' });
});

test("a release that is sent twice leaves another operator's hold in force", async () => {
  const gate = await builtGate({ tools }, { operators: [ADMIN, DEPUTY] });
  const body = { kind: 'agent', id: 'inbox' };
  await gate.request('/operator/contain', { body, token: TOKENS.DEPUTY_TOKEN });
  await gate.request('/operator/contain', { body });
  const release = async () => (await gate.request('/operator/release', { body })).status;
  expect([await release(), await release()]).toEqual([200, 409]);
  expect(await gate.ask({ tool: 'read', agent: 'inbox' })).toMatchObject({ rule: 'containment' });
});

test("releasing a storm's containment leaves a canary's termination in force", async () => {
  const guards = [
    { kind: 'block_storm', threshold: 1, contain: 'agent' },
    { kind: 'canary', tools: ['dump_secrets'], enforcement: 'terminate' },
  ];
  const gate = await builtGate({ tools, guards });
  for (const tool of ['unlisted', 'read']) await gate.ask({ tool, agent: 'worker', run_id: 'job' });
  await gate.ask({ tool: 'dump_secrets', agent: 'helper', run_id: 'job' });
  const { json } = await gate.request('/operator/release', { body: { kind: 'agent', id: 'worker' } });
  expect(json).toEqual({ changed: true, remaining: [] });
  expect(await gate.ask({ tool: 'read', agent: 'worker', run_id: 'job' })).toMatchObject({
    rule: 'terminated',
  });
});

test('a grant ends with `allow_grants`, at a reload or a start, and does not come back with it', async () => {
  const gate = await builtGate({ tools });
  const without = { tools: [{ name: 'send', require_approval: true }] };
  const restart = async (toolGate) => {
    await gate.stop();
    gate.edit(toolGate);
    await gate.start();
  };
  for (const change of [gate.reload, restart]) {
    await gate.request('/operator/grants', { body: { tool: 'send', duration: '1h' } });
    await change(without);
    await gate.reload({ tools });
    expect((await gate.request('/operator/grants')).json.grants).toEqual([]);
    expect(await gate.ask({ tool: 'send' })).toMatchObject({ state: 'pending' });
  }
  expect((await gate.cli('receipts', 'list')).stdout.match(/ungrant/g)).toHaveLength(2);
});

test('a grant for a narrower pattern than its rule covers the tools that it matches', async () => {
  const gate = await builtGate({ tools: [{ match: 'mail_*', require_approval: true, allow_grants: true }] });
  await gate.cli('gate', 'grant', 'mail_draft_*', '1h');
  expect(await gate.ask({ tool: 'mail_draft_save' })).toMatchObject({ decided_by: 'grant' });
  expect(await gate.ask({ tool: 'mail_send' })).toMatchObject({ state: 'pending' });
});
