import { Ajv } from 'ajv';
import Database from 'better-sqlite3';
import { expect, test, vi } from 'vitest';
import { ROUTES } from '../../src/server/server.js';
import { type Gate, startGate } from '../harness/gate.js';

const TOOLS = `
  - {name: read}
  - {match: "git_*"}
  - {name: refund, on_mismatch: deny, args: {amount: {max: 100, max_per_day: 150}}}
  - {name: send, require_approval: true, allow_grants: true}`;
const SEND = { tool: 'send', mode: 'async' };
const ajv = new Ajv({ strict: false });

/** Every answer is also held against the schema that documents it. */
async function read(gate: Gate, path: string, body?: object) {
  const { status, json, text } = await gate.request(`/operator/${path}`, { body });
  expect(status, text).toBe(200);
  const bare = `/operator/${path.split('?')[0]}`;
  const { output } = ROUTES.find((route) =>
    new RegExp(`^${route.path.replace(/:\w+/, '[^/]+')}$`).test(bare),
  );
  expect(ajv.validate(output, json), ajv.errorsText()).toBe(true);
  return json;
}

async function readAll(gate: Gate, path: string, field: string, cursor = 'before') {
  const items = [];
  let next = '';
  do {
    const page = await read(gate, `${path}&${cursor}=${next}`);
    items.push(...page[field]);
    next = page.next;
  } while (next);
  return items;
}

const decisive = ({ why }) => why.checks[why.decisive];
const idsOf = (actions) => actions.map(({ action_id }) => action_id);

test('a history survives a restart, with each step, its receipt and the human who decided', async () => {
  const gate = await startGate({ tools: TOOLS });
  await gate.ask({ ...SEND, action_id: 'a', args: { to: 'hidden-value' } });
  expect(decisive(await read(gate, 'actions/a/history'))).toMatchObject({ name: 'require_approval' });
  await gate.approve('a', { note: 'fine' });
  await gate.consume(await gate.poll('a'));
  await gate.restart();

  const history = await read(gate, 'actions/a/history');
  expect(history.steps.map(({ event, to, receipt }) => [event, to, receipt.decision])).toEqual([
    ['prompt', 'pending', 'prompt'],
    ['approve', 'allowed', 'approve'],
    ['consume', 'consumed', 'consume'],
  ]);
  expect(history.why.checks.map(({ name }) => name)).toEqual([
    'freeze',
    'containment',
    'listed',
    'require_approval',
    'operator',
  ]);
  expect(decisive(history)).toEqual({ name: 'operator', result: 'pass', detail: 'approved by admin: fine' });
  expect(JSON.stringify(history)).not.toContain('hidden-value');
  expect((await gate.request('/operator/actions/none/history')).status).toBe(404);
});

test('why names whatever decided', async () => {
  const gate = await startGate({ tools: TOOLS });
  await gate.ask({ action_id: 'over', tool: 'refund', args: { amount: 987654 } });
  await gate.revoke(await gate.ask({ action_id: 'revoked', tool: 'read' }));
  await gate.consume(await gate.ask({ action_id: 'listed', tool: 'read' }));
  await gate.deny(await gate.ask({ ...SEND, action_id: 'rejected', args: { n: 1 } }));
  await gate.ask({ ...SEND, action_id: 'lapsed', args: { n: 2 } });
  await gate.advance(5 * 3_600_000);
  await gate.request('/operator/freeze', { body: {} });
  await gate.ask({ action_id: 'frozen', tool: 'read' });

  const expected = {
    over: 'args.amount deny',
    revoked: 'revoked deny',
    listed: 'listed pass',
    rejected: 'operator deny',
    lapsed: 'expired deny',
    frozen: 'freeze deny',
  };
  for (const [id, words] of Object.entries(expected)) {
    const history = await read(gate, `actions/${id}/history`);
    expect(`${decisive(history).name} ${decisive(history).result}`).toBe(words);
    expect(JSON.stringify(history)).not.toContain('987654');
  }
});

test('counts and trends follow every move, across a restart and a damaged action', async () => {
  const gate = await startGate({ tools: TOOLS, config: 'state: {keep_arguments: 0}' });
  await gate.consume(await gate.ask({ tool: 'git_log' }));
  await gate.ask({ tool: 'made_up' });
  await gate.advance(61_000);
  await gate.ask({ tool: 'git_diff' });
  await gate.ask({ action_id: 'damaged', tool: 'read' });
  await gate.ask(SEND);
  expect((await read(gate, 'counts')).queues).toContainEqual({ tool: 'send', depth: 0, pending: 1 });

  await gate.restart();
  new Database(gate.statePath).exec("UPDATE actions SET body = '{' WHERE action_id = 'damaged'").close();
  await gate.poll('damaged');
  expect((await read(gate, 'counts')).states).toEqual({
    pending: 0,
    allowed: 1,
    denied: 2,
    expired: 1,
    consumed: 1,
  });
  const { buckets, tools } = await read(gate, 'trend?window=1h');
  expect(buckets).toHaveLength(60);
  expect(buckets.slice(-2)).toMatchObject([
    { at: '2026-09-17T14:00:00Z', consumed: 1, denied: 1 },
    { allowed: 1, denied: 1, expired: 1 },
  ]);
  expect(tools[0]).toMatchObject({ tool: 'git_*', allowed: 1, consumed: 1 });
  for (const window of ['24h', '7d'])
    expect((await read(gate, `trend?window=${window}`)).tools).toHaveLength(4);
});

test('actions, approvals and receipts come in pages, and can be filtered', async () => {
  const gate = await startGate({ tools: TOOLS });
  for (const n of [1, 2, 3]) {
    await gate.ask({ action_id: `r${n}`, tool: 'read', agent: `Agent "${n}"` });
    await gate.ask({ ...SEND, action_id: `s${n}`, args: { n } });
  }
  expect(idsOf(await readAll(gate, 'actions?limit=2&state=allowed', 'actions'))).toEqual(['r3', 'r2', 'r1']);
  expect(idsOf(await readAll(gate, 'pending?limit=2', 'pending', 'after'))).toEqual(['s1', 's2', 's3']);
  expect((await read(gate, 'pending?limit=1')).total).toBe(3);
  expect(idsOf(await readAll(gate, 'receipts?limit=2&decision=prompt', 'receipts'))).toEqual([
    's3',
    's2',
    's1',
  ]);
  expect(idsOf((await read(gate, 'receipts?q=agent%20%222')).receipts)).toEqual(['r2']);
  expect((await read(gate, 'receipts?q=binding_hash')).receipts).toEqual([]);
  for (const path of [
    'actions?limit=0',
    'actions?state=x',
    'actions?before=x',
    'receipts?before=x',
    'trend?window=1y',
  ])
    expect((await gate.request(`/operator/${path}`)).status, path).toBe(400);
});

test('runs are listed with no guard, most recently active first, and belong to their caller', async () => {
  const toolGate = 'callers: [{name: billing, token_env: BILLING}]';
  const gate = await startGate({ tools: TOOLS, toolGate }, { env: { BILLING: 'billing-token' } });
  for (const [run_id, token] of [['a/1'], ['b'], ['a/1', 'billing-token'], ['a/1']]) {
    await gate.ask({ tool: 'read', run_id }, { token });
    await gate.advance(1);
  }
  await gate.endRun('b');
  const runs = await readAll(gate, 'runs?limit=2', 'runs');
  expect(runs.map(({ run_id, caller, calls, status }) => [run_id, caller, calls, status])).toEqual([
    ['a/1', undefined, 2, 'open'],
    ['a/1', 'billing', 1, 'open'],
    ['b', undefined, 1, 'ended'],
  ]);
  expect((await read(gate, 'runs/a%2F1?caller=billing')).calls).toMatchObject([{ caller: 'billing' }]);
  expect((await gate.request('/operator/runs/b?caller=billing')).status).toBe(404);
});

test('a run shows its budgets, results and outcomes', async () => {
  const toolGate =
    'guards: [{kind: run_budget, max_calls: 5, max_calls_per_tool: 2, arg: amount, max_total: 90}]';
  const gate = await startGate({ tools: TOOLS, toolGate });
  const allowed = await gate.ask({ tool: 'refund', run_id: 'r', args: { amount: 40 } });
  await gate.consume(allowed);
  await gate.result(allowed, 'done');
  await gate.complete(allowed);
  expect(await read(gate, 'runs/r')).toMatchObject({
    budgets: [
      { rule: 'guard.run_budget calls', used: '1', limit: '5' },
      { rule: 'guard.run_budget args.amount', used: '40', limit: '90' },
      { rule: 'guard.run_budget calls.refund', used: '1', limit: '2' },
    ],
    calls: [{ result: { verdict: 'allow' }, outcome: { status: 'succeeded' } }],
  });
});

test('a chain is verified slice by slice, up to an edited link', async () => {
  const gate = await startGate({ tools: TOOLS });
  await Promise.all(Array.from({ length: 250 }, () => gate.ask({ tool: 'read' })));
  const first = async () => (await read(gate, 'chain')).chains[0];
  expect(await first()).toMatchObject({ length: 250, verified: 100 });
  await vi.waitUntil(async () => (await first()).verified === 250, { timeout: 10_000 });

  new Database(gate.statePath).exec("UPDATE receipts SET body = '{' WHERE sequence = 220").close();
  await gate.restart();
  await vi.waitUntil(async () => (await first()).broken, { timeout: 10_000 });
  expect(await first()).toMatchObject({ verified: 219, broken: { sequence: 220 } });
  expect((await read(gate, 'receipts')).receipts[30].decision).toBe('damaged');
});

test('a chain that was found sound is read again, and a cut or replaced tail is not forgotten', async () => {
  const gate = await startGate({ tools: TOOLS });
  const sql = (statement) => new Database(gate.statePath).exec(statement).close();
  const afresh = async () => (await read(gate, 'chain/verify', {})).chains[0];
  for (const _ of [1, 2, 3, 4]) await gate.ask({ tool: 'read' });
  const { verified_at } = (await read(gate, 'chain')).chains[0];
  await gate.advance(60_000);

  sql("UPDATE receipts SET body = body || ' ' WHERE sequence = 2");
  expect(await afresh()).toMatchObject({ verified: 1, verified_at, broken: { sequence: 2 } });
  sql('UPDATE receipts SET body = trim(body)');
  const mended = await afresh();
  expect(mended.broken).toBeUndefined();
  expect(Date.parse(mended.verified_at) - Date.parse(verified_at)).toBe(60_000);

  sql('DELETE FROM receipts WHERE sequence = 4');
  expect((await afresh()).broken.problem).toBe('receipt 4 of chain 1 and all after it were cut off');
  await gate.ask({ tool: 'git_log' });
  expect((await afresh()).broken).toMatchObject({ sequence: 4 });
});

test('each receipt is checked as it is listed, on any page and in any search', async () => {
  const gate = await startGate({ tools: TOOLS });
  for (const n of [1, 2, 3, 4, 5, 6, 7]) await gate.ask({ action_id: `r${n}`, tool: 'read' });
  await read(gate, 'chain');
  new Database(gate.statePath)
    .exec(`UPDATE receipts SET body = replace(body, '"read"', '"wrote"') WHERE sequence = 6;
      DELETE FROM receipts WHERE sequence IN (1, 3, 4)`)
    .close();

  const faults = (await readAll(gate, 'receipts?limit=1', 'receipts')).map(({ fault }) => fault?.problem);
  expect(faults).toEqual([
    undefined,
    'receipt 6 of chain 1 was edited, or signed with another key',
    'receipts 3 to 4 of chain 1 are missing, so receipt 5 cannot be checked',
    'receipt 1 of chain 1 is missing, so receipt 2 cannot be checked',
  ]);
  expect((await read(gate, 'chain')).chains[0].broken).toMatchObject({ sequence: 1 });
  expect((await read(gate, 'receipts?q=wrote')).receipts).toMatchObject([{ fault: { kind: 'altered' } }]);
  expect((await read(gate, 'actions/r6/history')).steps[0].receipt.fault.kind).toBe('altered');
});

test('a trial meets live totals, budgets, grants, containment and the freeze, and changes nothing', async () => {
  const toolGate = 'guards: [{kind: run_budget, tools: [read], max_calls: 1}]';
  const gate = await startGate({ tools: TOOLS, toolGate });
  const database = new Database(gate.statePath, { readonly: true });
  const dump = () =>
    ['actions', 'records', 'receipts', 'counters'].map((table) =>
      database.prepare(`SELECT * FROM ${table}`).all(),
    );
  async function trial(call) {
    const before = dump();
    const answer = await read(gate, 'try', call);
    expect(dump()).toEqual(before);
    return answer;
  }

  const refund = { tool: 'refund', args: { amount: 100 } };
  expect(await trial(refund)).toMatchObject({ decision: 'allow', caps: [{ used: '0', adds: '100' }] });
  await gate.ask(refund);
  expect(await trial(refund)).toMatchObject({ decision: 'deny', rule: 'max_per_day.amount' });
  await gate.ask({ tool: 'read', run_id: 'r' });
  expect(decisive(await trial({ tool: 'read', run_id: 'r' })).name).toBe('guard.run_budget');
  expect((await trial({ tool: 'read', run_id: 'new' })).decision).toBe('allow');
  expect((await trial({ tool: 'send' })).decision).toBe('ask');
  expect(await gate.pending()).toEqual([]);
  await gate.request('/operator/grants', { body: { tool: 'send', duration: '1h', uses: 1 } });
  expect(await trial({ tool: 'send' })).toMatchObject({ decision: 'allow', decided_by: 'grant' });
  await gate.request('/operator/contain', { body: { kind: 'agent', id: 'x' } });
  expect((await trial({ tool: 'send', agent: 'x' })).rule).toBe('containment');
  await gate.request('/operator/freeze', { body: {} });
  expect((await trial({ tool: 'send' })).rule).toBe('freeze');
  expect((await read(gate, 'tools')).tools[2]).toEqual({ name: 'refund', risk: 'normal', args: ['amount'] });
  database.close();
});
