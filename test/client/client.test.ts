import { setTimeout as sleep } from 'node:timers/promises';
import { inspect } from 'node:util';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { createClient, obtainPermit, startRun } from '../../src/client/index.js';
import { AGENT_TOKEN, type GateSetup, startGate } from '../harness/gate.js';
import { startRelay } from './relay.js';

const TOOLS = `
  - name: read
  - name: pay
    require_approval: true`;
const SECRET = `ghp_${'a1B2c3D4e5F6'.repeat(3)}`;

async function setUp(setup: GateSetup = {}, faultFor?: Parameters<typeof startRelay>[1]) {
  const gate = await startGate({ tools: TOOLS, ...setup }, { startAtMs: Date.now() });
  const url = faultFor ? (await startRelay(gate.url, faultFor)).url : gate.url;
  const client = createClient({ url, token: AGENT_TOKEN, retryForMs: 1000 });
  return { gate, client, run: await startRun(client), tool: vi.fn((_args: object): unknown => 'done') };
}

test('an allowed call runs once under its action id, and its outcome is recorded', async () => {
  const { gate, run, tool } = await setUp();
  const read = run.wrap('read', tool);
  expect(await read({ id: 1 }, { actionId: 'a' })).toBe('done');
  await expect(read({ id: 1 }, { actionId: 'a' })).rejects.toMatchObject({
    name: 'GateRefusal',
    status: 'refused',
    message: expect.stringContaining('An identical call may have run'),
  });
  expect(tool).toHaveBeenCalledTimes(1);
  expect(await gate.poll('a')).toMatchObject({
    execution_status: 'succeeded',
    result_hash: expect.any(String),
  });
});

test("a denial carries the operator's note as visible text", async () => {
  const { gate, run, tool } = await setUp();
  const outcome = run.call({ tool: 'pay', args: {} }, tool);
  await gate.deny(await gate.prompted(), { note: 'ask\nfinance' });
  expect(await outcome).toMatchObject({
    status: 'refused',
    message: expect.stringContaining('ask\\nfinance'),
  });
  expect(tool).not.toHaveBeenCalled();
});

test('an abort revokes the open approval', async () => {
  const { gate, run, tool } = await setUp();
  const controller = new AbortController();
  const paid = run.wrap('pay', tool)({}, { actionId: 'a', signal: controller.signal });
  await gate.prompted();
  controller.abort(new Error('user left'));
  await expect(paid).rejects.toThrow('user left');
  expect(await gate.poll('a')).toMatchObject({ state: 'denied', rule: 'revoked' });
});

test('an approval outlives waitMs, and the same call collects it', async () => {
  const { gate, client } = await setUp();
  const call = { tool: 'pay', action_id: 'a' };
  expect(await obtainPermit(client, call, { waitMs: 20 })).toMatchObject({
    status: 'pending',
    actionId: 'a',
  });
  await gate.approve('a');
  expect(await obtainPermit(client, call)).toMatchObject({ status: 'permitted' });
});

test('a target or arguments that change during the wait stop the call', async () => {
  const { gate, run, tool } = await setUp();
  let version = 'v1';
  const stale = run.call({ tool: 'pay', args: {} }, tool, { readPrecondition: () => version });
  const prompt = await gate.prompted();
  version = 'v2';
  await gate.approve(prompt);
  expect(await stale).toMatchObject({ status: 'refused', rule: expect.stringContaining('precondition') });

  const args = { amount: 1 };
  const changed = run.call({ tool: 'pay', args }, tool);
  const second = await gate.prompted();
  args.amount = 1000;
  await gate.approve(second);
  expect(await changed).toMatchObject({ status: 'refused', message: expect.stringContaining('changed') });
  expect(tool).not.toHaveBeenCalled();
});

test.each([[Number.NaN], [new Set(['x'])], [() => 1]])(
  'arguments that JSON would hide are refused: %s',
  async (value) => {
    const { run, tool } = await setUp();
    await expect(run.wrap('read', tool)({ value })).rejects.toThrow('cannot be shown');
    expect(tool).not.toHaveBeenCalled();
  },
);

test('the tool gets rewritten arguments with every digit', async () => {
  const { run, tool } = await setUp({
    toolGate: 'guards: [{kind: rewrite, tools: [read], remove: [bcc], set: {account: 9007199254740993}}]',
  });
  const at = new Date(0);
  await run.wrap('read', tool)({ bcc: 'x', at, id: 9007199254740995n });
  expect(tool.mock.calls[0]?.[0]).toEqual({ at, id: 9007199254740995n, account: 9007199254740993n });
});

test('a secret is masked in a result and in a thrown error', async () => {
  const { gate, run } = await setUp({ toolGate: 'result_guards: [{kind: secret}]' });
  const result = await run.wrap('read', () => ({ key: SECRET, rows: 2 }))({});
  expect(result).toEqual({ key: expect.not.stringContaining(SECRET), rows: 2 });
  const failing = run.wrap('read', () => Promise.reject(new Error(`bad key ${SECRET}`)));
  const error = await failing({ n: 2 }, { actionId: 'a' }).catch((thrown) => thrown);
  expect(error.message).toContain('bad key');
  expect(inspect(error)).not.toContain(SECRET);
  expect(await gate.poll('a')).toMatchObject({ execution_status: 'failed' });
});

test('a 503 and a lost answer to an ask are retried as one action', async () => {
  const { gate, run, tool } = await setUp({}, (path, nth) =>
    path.endsWith('tool-call') ? (['unavailable', 'lose answer'] as const)[nth - 1] : undefined,
  );
  await run.wrap('read', tool)({});
  expect(tool).toHaveBeenCalledTimes(1);
  expect(new Set((await gate.receipts()).map((receipt) => receipt.action_id).filter(Boolean)).size).toBe(1);
});

test.each([
  ['/consume', 'refused', 0],
  ['/result', 'withheld', 1],
  ['/complete', 'succeeded', 1],
])('when the answer to %s is lost, the call is %s', async (ending, status, runs) => {
  const { run, tool } = await setUp({}, (path, nth) =>
    path.endsWith(ending) && nth === 1 ? 'lose answer' : undefined,
  );
  expect(await run.call({ tool: 'read', args: {} }, tool)).toMatchObject({ status });
  expect(tool).toHaveBeenCalledTimes(runs);
});

test('nothing runs while the gate is down', async () => {
  const { gate, run, tool } = await setUp();
  await gate.stop();
  await expect(run.wrap('read', tool)({})).rejects.toThrow('cannot reach the gate');
  expect(tool).not.toHaveBeenCalled();
});

describe('a call that waits for a human', () => {
  async function setUpRestart(config = '') {
    const setup = { tools: TOOLS, config: `state: {keep_arguments: 1d}\n${config}` };
    const gate = await startGate(setup, { startAtMs: Date.now() });
    return { gate, client: createClient({ url: gate.url, token: AGENT_TOKEN, retryForMs: 0 }) };
  }

  test('waits through a restart, and the later approval runs the tool once', async () => {
    const { gate, client } = await setUpRestart();
    const tool = vi.fn(() => 'paid');
    const paid = (await startRun(client)).wrap('pay', tool)({ amount: 5 });
    await gate.prompted();
    await gate.stop();
    await sleep(400);
    await gate.restart();
    await gate.approve(await gate.prompted());
    expect(await paid).toBe('paid');
    expect(tool).toHaveBeenCalledTimes(1);
  });

  test.each([
    ['v1', 'permitted'],
    ['v2', 'refused'],
  ])('and meets a restart before its consume, with the target then at %s, is %s', async (later, status) => {
    const { gate, client } = await setUpRestart();
    const steps = [() => 'v1', () => gate.stop().then(() => 'v1'), () => gate.restart().then(() => later)];
    const permit = obtainPermit(client, { tool: 'pay' }, { readPrecondition: () => steps.shift()() });
    await gate.approve(await gate.prompted());
    expect(await permit).toMatchObject({ status });
  });

  test('is still pending when waitMs ends in an outage, and can be collected after it', async () => {
    const { gate, client } = await setUpRestart();
    const collect = (waitMs) => obtainPermit(client, { tool: 'pay', action_id: 'a' }, { waitMs });
    const first = collect(600);
    await gate.prompted();
    await gate.stop();
    expect(await first).toMatchObject({ status: 'pending' });
    expect(await collect(0)).toMatchObject({ status: 'pending', actionId: 'a' });
    const last = collect(undefined);
    await gate.restart();
    await gate.approve('a');
    expect(await last).toMatchObject({ status: 'permitted' });
  });

  test('gives up at its deadline if the gate stays away', async () => {
    const { gate, client } = await setUpRestart('timeouts: {operator_approval: 2s}');
    const permit = obtainPermit(client, { tool: 'pay' }).catch((error) => error.message);
    await gate.prompted();
    await gate.stop();
    expect(await permit).toContain('cannot reach the gate');
  });
});

test('an error never holds the token, even when the server echoes it', async () => {
  const { client } = await setUp({}, (path) => (path.endsWith('tool-call') ? 'echo' : undefined));
  const error = await client.ask({ tool: 'read' }).catch((thrown) => thrown);
  expect(error.code).toBe('bad_input');
  expect(inspect(error)).not.toContain(AGENT_TOKEN);
});

test('equal bodies in one second all pass a gate that requires signatures', async () => {
  const { client } = await setUp({
    config: 'webhook: {enabled: true, secret_env: SALLYPORT_TOKEN, require_signature: true}',
  });
  const answers = await Promise.all(
    Array.from({ length: 10 }, () => client.ask({ tool: 'read', action_id: 'a' })),
  );
  expect(answers.map(({ decision }) => decision)).toEqual(Array(10).fill('allow'));
});

test('the run token opens a run and its child, which share a budget', async () => {
  const toolGate = 'run_token_env: RUN_TOKEN\nguards: [{kind: run_budget, max_calls: 1}]';
  const runToken = 'run-token-for-these-tests';
  const gate = await startGate({ tools: TOOLS, toolGate }, { env: { RUN_TOKEN: runToken } });
  const run = await startRun(createClient({ url: gate.url, token: AGENT_TOKEN, runToken }));
  const child = await run.child();
  expect(await child.wrap('read', () => 'done')({ n: 1 })).toBe('done');
  await expect(run.wrap('read', () => 'done')({ n: 2 })).rejects.toMatchObject({ rule: 'guard.run_budget' });
});

test("the environment names the gate, the token and the run, in draftcat's variables too", async () => {
  const gate = await startGate({ tools: TOOLS });
  const env = {
    SALLYPORT_URL: '',
    SALLYPORT_TOKEN: '',
    SALLYPORT_RUN_ID: 'job-7',
    DRAFTCAT_GATE_URL: gate.url,
    DRAFTCAT_GATE_TOKEN: AGENT_TOKEN,
  };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  await createClient().ask({ tool: 'pay' }, { waitMs: 0 });
  expect(await gate.prompted()).toMatchObject({ run_id: 'job-7' });
  expect(() => createClient({ url: 'gate:8088' })).toThrow('must look like');
  expect(() => createClient({ token: ' ' })).toThrow('set SALLYPORT_TOKEN');
});
