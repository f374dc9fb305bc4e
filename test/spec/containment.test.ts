import { describe, expect, test } from 'vitest';
import { LIMITS } from '../../src/wire/limits.js';
import { AGENT_TOKEN, startGate } from '../harness/gate.js';
import { propose, sql } from './operating.js';

const tools = `
  - {name: read}
  - {name: mcp__crm__find}
  - {name: send_email, require_approval: true, allow_grants: true}`;
const callers = 'callers: [{name: billing, token_env: BILLING}]';
const BILLING = { token: 'billing-token-for-tests' };
const CONTAINED = { decision: 'deny', rule: 'containment' };

const start = (guards = '') =>
  startGate({ tools, toolGate: `${callers}\nguards: [${guards}]` }, { env: { BILLING: BILLING.token } });
const contain = (gate, kind, id, reason?) =>
  gate.request('/operator/contain', { body: { kind, id, reason } });
const release = (gate, kind, id) => gate.request('/operator/release', { body: { kind, id } });
const listed = async (gate) => (await gate.request('/operator/contained')).json.contained;
const read = (gate, fields = {}, options?) => gate.ask({ tool: 'read', ...fields }, options);

test.each([
  ['run', 'r1', { run_id: 'r1' }],
  ['agent', ' caf\u00e9 ', { agent: 'cafe\u0301' }],
  ['server', 'crm', { server: 'crm' }],
  ['server', 'crm', { tool: 'mcp__crm__find' }],
  ['caller', 'billing', {}, BILLING],
])('a contained %s %j, and it alone, is denied across a restart', async (kind, id, fields, options?) => {
  const gate = await start();
  await contain(gate, kind, id, 'under suspicion');
  await gate.restart();
  const denied = await read(gate, fields, options);
  expect(denied).toMatchObject(CONTAINED);
  expect(denied.reason).not.toContain('suspicion');
  expect((await read(gate, { run_id: 'r10', agent: 'r1', server: 'CRM' })).decision).toBe('allow');
  await release(gate, kind, id);
  expect((await read(gate, fields, options)).decision).toBe('allow');
});

test('it outranks a permit, an approval and a grant, which all work again after a release', async () => {
  const gate = await start();
  const permit = await read(gate, { agent: 'inbox' });
  const waiting = await propose(gate);
  await gate.request('/operator/grants', { body: { tool: 'send_email', duration: '1h' } });
  await contain(gate, 'agent', 'inbox');
  expect(await gate.consume(permit)).toMatchObject({ status: 409, ...CONTAINED });
  expect((await gate.approve(waiting)).status).toBe(409);
  expect(await propose(gate, { args: {} })).toMatchObject(CONTAINED);

  await release(gate, 'agent', 'inbox');
  expect((await gate.consume(permit)).permit).toBe('execute');
  expect((await gate.approve(waiting)).decision).toBe('allow');
  expect((await propose(gate, { args: {} })).decision).toBe('allow');
});

test('a run holds its descendants, old and new, and not its parent', async () => {
  const gate = await start();
  await read(gate, { run_id: 'child', parent_run_id: 'root' });
  const permit = await read(gate, { run_id: 'old', parent_run_id: 'child' });
  await contain(gate, 'run', 'child');
  expect(await gate.consume(permit)).toMatchObject(CONTAINED);
  expect(await read(gate, { run_id: 'old' })).toMatchObject(CONTAINED);
  expect(await read(gate, { run_id: 'new', parent_run_id: 'old' })).toMatchObject(CONTAINED);
  expect((await read(gate, { run_id: 'root' })).decision).toBe('allow');
});

test('only a change leaves a receipt, and the first reason stays', async () => {
  const gate = await start();
  await contain(gate, 'run', 'r1', 'first');
  await contain(gate, 'run', 'r10');
  expect((await contain(gate, 'run', 'r1', 'second')).json).toMatchObject({
    changed: false,
    reason: 'first',
  });
  expect((await release(gate, 'run', 'r1')).json).toEqual({ changed: true, remaining: [] });
  expect((await release(gate, 'run', 'r1')).json).toEqual({ changed: false, remaining: [] });
  expect((await gate.request('/operator/status')).json.contained).toBe(1);
  expect(await gate.receipts()).toMatchObject([
    { decision: 'contain', reason: 'run r1 contained', operator: 'admin', note: 'first' },
    { decision: 'contain' },
    { decision: 'release', reason: 'run r1 released', operator: 'admin' },
  ]);
});

test("bad input and an agent's token change nothing", async () => {
  const gate = await start();
  await contain(gate, 'run', 'r1');
  for (const [kind, id] of [['tenant', 'a'], ['run', ' '], ['run', 'x'.repeat(257)], ['run']])
    expect((await contain(gate, kind, id)).status).toBe(400);
  const own = await gate.request('/operator/release', {
    body: { kind: 'run', id: 'r1' },
    token: AGENT_TOKEN,
  });
  expect([401, 403]).toContain(own.status);
  expect(await listed(gate)).toMatchObject([{ id: 'r1' }]);
});

test.each(['{"by', 'null', '{}'])('the damaged record %s holds its target until a release', async (value) => {
  const gate = await start();
  await contain(gate, 'agent', 'inbox');
  sql(gate, "UPDATE records SET value = ? WHERE shelf = 'containments'", value);
  expect(await read(gate, { agent: 'inbox' })).toMatchObject(CONTAINED);
  expect((await read(gate, { agent: 'other' })).decision).toBe('allow');
  expect(await listed(gate)).toMatchObject([{ kind: 'agent', id: 'inbox', by: 'unknown' }]);
  await release(gate, 'agent', 'inbox');
  expect((await read(gate, { agent: 'inbox' })).decision).toBe('allow');
});

describe('a block storm', () => {
  const CHILD = { run_id: 'child', parent_run_id: 'root', agent: 'inbox' };
  async function storm(gate) {
    for (const tool of ['one', 'two']) await gate.ask({ ...CHILD, tool });
    expect((await read(gate, CHILD)).reason).toContain('limit of 2 denied calls');
  }

  test.each([
    ['contain: true', 'run', 'root'],
    ['contain: agent', 'agent', 'inbox'],
    ['contain: run, enforcement: terminate', 'run', 'root'],
  ])('with %s is contained, works after a release, and can storm again', async (options, kind, id) => {
    const gate = await start(`{kind: block_storm, threshold: 2, ${options}}`);
    await storm(gate);
    expect(await listed(gate)).toMatchObject([{ kind, id, by: 'guard.block_storm' }]);
    expect(await read(gate, CHILD)).toMatchObject(CONTAINED);
    expect((await read(gate, { run_id: 'root' }, BILLING)).decision).toBe('allow');
    await release(gate, kind, id);
    expect((await gate.consume(await read(gate, CHILD))).permit).toBe('execute');
    await storm(gate);
    expect(await read(gate, CHILD)).toMatchObject(CONTAINED);
  });

  test('cannot use up the room that operators need, which is bounded too', async () => {
    const gate = await start('{kind: block_storm, threshold: 2, contain: true}');
    const fill = async (from, to) => {
      await gate.store.transact((transaction) => {
        for (let id = from; id < to; id++)
          transaction.put({ name: 'containments' }, `["run","${id}",null]`, { by: 'cli', atMs: 0 });
      });
    };
    await fill(0, LIMITS.guardContainments);
    await storm(gate);
    expect((await read(gate, CHILD)).decision).toBe('deny');
    expect(await listed(gate)).toHaveLength(LIMITS.guardContainments);
    expect((await contain(gate, 'agent', 'inbox')).json.changed).toBe(true);
    await fill(LIMITS.guardContainments + 1, LIMITS.containments);
    expect(await contain(gate, 'agent', 'other')).toMatchObject({
      status: 409,
      text: expect.stringContaining('at most 5000'),
    });
  });
});
