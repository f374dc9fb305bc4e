import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createClient } from '../../src/client/gate-client.js';
import { SallyportError } from '../../src/wire/errors.js';
import { LIMITS } from '../../src/wire/limits.js';
import { AGENT_TOKEN, OPERATOR_TOKEN, startGate } from '../harness/gate.js';
import { DEPLOYER, proxied, textOf } from '../mcp/proxied.js';
import { askText, head, rawSocket } from './raw-socket.js';

const MAX_ASKS = LIMITS.requestsInFlight / 2;
const OVERLOADED = { status: 503, decision: 'deny', retryable: true };
const tools = `
  - name: read
  - name: mcp__ops__deploy
  - {name: send_email, require_approval: true}`;

/** A gate whose engine sits on every ask about `stuck`, until `unstick`. */
async function setUp(config = '') {
  let unstick = (_failure?: Error) => {};
  const unstuck = new Promise<void>((resolve, reject) => {
    unstick = (failure) => (failure ? reject(failure) : resolve());
  });
  const wrapEngine = (engine) => ({
    ...engine,
    call: (name, ...input) =>
      input[0]?.tool === 'stuck'
        ? unstuck.then(() => ({ answer: { decision: 'deny' } }))
        : engine.call(name, ...input),
  });
  const gate = await startGate({ tools, config }, { wrapEngine });
  onTestFinished(() => unstick());
  const shows = (line: string) =>
    vi.waitFor(
      async () =>
        expect((await gate.request('/metrics', { token: OPERATOR_TOKEN })).text).toContain(`\n${line}\n`),
      { timeout: 10_000 },
    );
  const inFlight = (count: number) => shows(`sallyport_requests_in_flight ${count}`);
  async function fill() {
    const connection = await rawSocket(gate);
    connection.socket.write(askText({ tool: 'stuck' }).repeat(MAX_ASKS));
    await inFlight(MAX_ASKS);
    return connection;
  }
  return { gate, shows, inFlight, fill, unstick };
}

test('past the limit an ask is refused unread, and can be sent again under its id', async () => {
  const { gate, shows, inFlight, fill, unstick } = await setUp();
  await fill();
  const ask = { action_id: 'a-1', tool: 'read' };
  const { status, headers, json } = await gate.request('/gate/tool-call', { body: ask });
  expect({ status, ...json }).toMatchObject({
    ...OVERLOADED,
    reason: expect.stringContaining('2048 requests'),
  });
  expect(headers['retry-after']).toBe('1');
  expect(await gate.ask('not JSON')).toMatchObject(OVERLOADED);
  expect(await gate.ask(ask, { token: 'wrong' })).toMatchObject({ status: 401 });
  expect(await gate.poll('a-1')).toMatchObject({ status: 404 });
  await shows('sallyport_overload_refusals_total{route="ask"} 2');

  unstick();
  await inFlight(0);
  expect(await gate.ask(ask)).toMatchObject({ status: 200, decision: 'allow' });
});

test('a call that is under way finishes, and operators and probes are served, while asks are refused', async () => {
  const { gate, fill } = await setUp();
  const asked = await gate.ask({ tool: 'send_email', mode: 'async' });
  await fill();
  expect(await gate.approve(asked)).toMatchObject({ status: 200 });
  expect(await gate.poll(asked)).toMatchObject({ state: 'allowed' });
  expect(await gate.consume(asked)).toMatchObject({ permit: 'execute' });
  expect(await gate.result(asked, 'sent')).toMatchObject({ verdict: 'allow' });
  expect(await gate.complete(asked)).toMatchObject({ status: 200 });
  for (const path of ['/healthz', '/readyz']) expect((await gate.request(path)).status).toBe(200);
  expect((await gate.request('/operator/freeze', { body: {} })).json).toMatchObject({ frozen: true });
  expect(await gate.ask({ tool: 'read' })).toMatchObject(OVERLOADED);
});

test.each([
  ['finished', undefined],
  ['failed', new SallyportError('unavailable', 'the disk is full')],
])('hanging up frees no place until the engine has %s', async (_, failure) => {
  const { gate, inFlight, fill, unstick } = await setUp();
  await (await fill()).hangUp();
  expect(await gate.ask({ tool: 'read' })).toMatchObject(OVERLOADED);
  unstick(failure);
  await inFlight(0);
});

test('held asks and long polls take no place', async () => {
  const { gate, shows, inFlight } = await setUp();
  const held = gate.ask({ action_id: 'a-1', tool: 'send_email' });
  await gate.prompted();
  const polled = gate.poll('a-1', { wait: '60s' });
  await shows('sallyport_request_duration_seconds_count{route="poll"} 1');
  await inFlight(0);
  await gate.approve('a-1');
  expect([(await held).state, (await polled).state]).toEqual(['allowed', 'allowed']);
  await inFlight(0);
});

test('large bodies are bounded by their bytes, which an upload gives back when it breaks off', async () => {
  const { gate, shows, inFlight } = await setUp(`webhook: {max_body_bytes: ${LIMITS.maxAskBytes}}`);
  const declared = head('POST /gate/tool-call', LIMITS.maxAskBytes);
  const chunked = declared.replace(/Content-Length: \d+/, 'Transfer-Encoding: chunked');
  const uploads = [];
  for (const start of [declared, declared, declared, chunked]) {
    uploads.push(await rawSocket(gate));
    uploads.at(-1).socket.write(start);
  }
  await inFlight(4);
  const large = { tool: 'read', args: { text: 'x'.repeat(500_000) } };
  expect(await gate.ask(large)).toMatchObject({ ...OVERLOADED, reason: expect.stringContaining('bytes') });
  expect(await gate.consume(await gate.ask({ tool: 'read' }))).toMatchObject({ permit: 'execute' });

  for (const upload of uploads) await upload.hangUp();
  await shows('sallyport_request_bytes_in_flight 0');
  expect(await gate.ask(large)).toMatchObject({ decision: 'allow' });
});

test('a request that is malformed or too large gives its place back', async () => {
  const { gate, inFlight } = await setUp();
  expect(await gate.ask('{')).toMatchObject({ status: 400 });
  expect(await gate.consume('a-1', { precondition: 'x'.repeat(5000) })).toMatchObject({ status: 413 });
  await inFlight(0);
});

test('the client comes back after Retry-After, and never sooner', async () => {
  const { gate, shows, fill, unstick } = await setUp();
  await fill();
  const clientFor = (retryForMs: number) => createClient({ url: gate.url, token: AGENT_TOKEN, retryForMs });
  await expect(clientFor(900).ask({ tool: 'read', args: {} })).rejects.toThrow('overloaded');
  await shows('sallyport_overload_refusals_total{route="ask"} 1');

  const patient = clientFor(30_000).ask({ tool: 'read', args: {} });
  await once(gate.server.server, 'request');
  unstick();
  expect(await patient).toMatchObject({ decision: 'allow' });
  await shows('sallyport_overload_refusals_total{route="ask"} 2');
});

test('the MCP proxy runs no call while the gate is overloaded, and one that outlasts it once', async () => {
  const { gate, fill, unstick } = await setUp();
  const log = join(gate.folder, 'deployments');
  const client = await proxied(gate, 'ops', [...DEPLOYER, log]);
  const deploy = (to: string) => client.callTool({ name: 'deploy', arguments: { to } });
  await client.listTools();
  await fill();
  const refused = await deploy('never');
  expect([refused.isError, textOf(refused)]).toEqual([true, expect.stringContaining('overloaded')]);

  const patient = deploy('later');
  await once(gate.server.server, 'request');
  unstick();
  expect(textOf(await patient)).toBe('deployed to later');
  expect(readFileSync(log, 'utf8')).toBe('later\n');
});
