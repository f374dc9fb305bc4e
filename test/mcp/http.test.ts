import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { Client as FirstClient } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport as FirstTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { InMemoryEventStore } from '@modelcontextprotocol/sdk/examples/shared/inMemoryEventStore.js';
import { McpServer as FirstServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { request } from 'undici';
import { describe, expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { MAX_MESSAGE_BYTES } from '../../src/adapters/mcp/message.js';
import { MAIN, sallyport, tempFolder } from '../harness/cli.js';
import { startGate } from '../harness/gate.js';
import { hosted, listening, sessionful } from './http-servers.js';
import { accessTo, connected, DEPLOYER, textOf, VERBATIM } from './proxied.js';

const [OLD, NEW] = ['2025-11-25', '2026-07-28'];
const tools = `
  - {name: mcp__ops__deploy, on_mismatch: approve, args: {to: {one_of: [staging]}}}
  - name: mcp__ops__work
  - name: mcp__ops__echo`;
const INFO = { name: 'test', version: '1.0.0' };
const INITIALIZE = {
  id: 0,
  method: 'initialize',
  params: { protocolVersion: OLD, capabilities: {}, clientInfo: INFO },
};
const said = (text) => ({ content: [{ type: 'text', text }] });
const optionsFor = (version) => (version === NEW ? { versionNegotiation: { mode: 'auto' } } : {});
const deploy = (client, to, options?) => client.callTool({ name: 'deploy', arguments: { to } }, options);

/** An HTTP server of one generation. Its `work` tool does what the test gives it. */
async function deployer(version, { work = (_context) => new Promise(() => {}), transport = {} } = {}) {
  const deployed = [];
  function create() {
    const server = version === NEW ? new McpServer(INFO) : new FirstServer(INFO);
    const inputSchema = z.object({ to: z.string().meta({ 'x-mcp-header': 'To' }) });
    server.registerTool('deploy', { inputSchema }, ({ to }) => {
      deployed.push(to);
      return said(`deployed to ${to}`);
    });
    server.registerTool('work', {}, (context) => work(context.mcpReq ?? context));
    return server;
  }
  const handler =
    version === NEW ? toNodeHandler(createMcpHandler(create)) : sessionful(create, () => transport);
  return { ...(await hosted(handler)), deployed };
}

async function overHttp(url, version) {
  const client = new Client(INFO, optionsFor(version));
  onTestFinished(() => client.close());
  await client.connect(new StreamableHTTPClientTransport(new URL(url)));
  return client;
}

function overStdio(gate, url, version) {
  const command = [process.execPath, MAIN, 'mcp', '--name', 'ops', '--url', url];
  return connected(command, { env: accessTo(gate), options: optionsFor(version) });
}

async function overBoth(gate, url, version) {
  return overHttp((await listening(gate, ['--url', url])).url, version);
}

async function post(url, message, headers = {}) {
  const response = await request(url, {
    method: 'POST',
    headers: {
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
      ...headers,
    },
    body: typeof message === 'string' ? message : JSON.stringify({ jsonrpc: '2.0', ...message }),
  });
  return { status: response.statusCode, headers: response.headers, text: await response.body.text() };
}

async function sessionAt(url) {
  return { 'mcp-session-id': (await post(url, INITIALIZE)).headers['mcp-session-id'] };
}

/** An allowed, a denied, a cancelled and an approved call. */
async function expectGated(gate, client, deployed) {
  expect(textOf(await deploy(client, 'staging'))).toBe('deployed to staging');

  const denied = deploy(client, 'production');
  await gate.deny(await gate.prompted(), { note: 'Not today.' });
  expect(await denied).toMatchObject({ isError: true });
  expect(textOf(await denied)).toContain('Not today.');

  const controller = new AbortController();
  const cancelled = deploy(client, 'moon', { signal: controller.signal });
  await gate.prompted();
  controller.abort();
  await expect(cancelled).rejects.toThrow();
  await expect.poll(() => gate.pending()).toEqual([]);

  const approved = deploy(client, 'Zürich');
  await gate.approve(await gate.prompted());
  expect(textOf(await approved)).toBe('deployed to Zürich');
  expect(deployed()).toEqual(['staging', 'Zürich']);
}

describe.each([OLD, NEW])('a client of %s', (version) => {
  test('is gated over HTTP before a stdio server', async () => {
    const gate = await startGate({ tools });
    const log = join(tempFolder(), 'log');
    const proxy = await listening(gate, ['--', ...DEPLOYER, log]);
    const client = await overHttp(proxy.url, version);
    expect(client.getNegotiatedProtocolVersion()).toBe(version);
    await expectGated(gate, client, () => readFileSync(log, 'utf8').trim().split('\n'));

    const waiting = deploy(client, 'late').catch(String);
    await gate.prompted();
    expect(await proxy.kill()).toMatchObject({ code: 0 });
    expect(await waiting).toContain('the proxy is stopping');
    expect(await gate.pending()).toEqual([]);
  });

  test.each([
    ['stdio', overStdio],
    ['HTTP', overBoth],
  ])('is gated over %s before an HTTP server, whose death is an error', async (_front, connect) => {
    const gate = await startGate({ tools });
    const signals = [];
    const server = await deployer(version, { work: ({ signal }) => new Promise(() => signals.push(signal)) });
    const client = await connect(gate, server.url, version);
    expect(client.getNegotiatedProtocolVersion()).toBe(version);
    await expectGated(gate, client, () => server.deployed);

    const controller = new AbortController();
    client.callTool({ name: 'work' }, { signal: controller.signal }).catch(() => {});
    await expect.poll(() => signals).toHaveLength(1);
    controller.abort();
    await expect.poll(() => signals[0].aborted).toBe(true);

    const working = client.callTool({ name: 'work' }).catch(String);
    await expect.poll(() => signals).toHaveLength(2);
    server.stop();
    expect(await working).toMatch(/sallyport: .*the server/);
    await expect(deploy(client, 'staging')).rejects.toThrow('cannot reach the server');
  });

  test('is told when a stdio server dies, and its ask is withdrawn', async () => {
    const gate = await startGate({ tools });
    const folder = tempFolder();
    const notingPid = ['sh', '-c', 'echo $$ > "$0"; exec "$@"', join(folder, 'pid')];
    const proxy = await listening(gate, ['--', ...notingPid, ...DEPLOYER, join(folder, 'log')]);
    const waiting = deploy(await overHttp(proxy.url, version), 'production').catch(String);
    await gate.prompted();

    process.kill(Number(readFileSync(join(folder, 'pid'), 'utf8')), 'SIGKILL');
    expect(await waiting).toContain('the server exited with SIGKILL');
    expect(await gate.pending()).toEqual([]);
    expect(existsSync(join(folder, 'log'))).toBe(false);
    expect(textOf(await deploy(await overHttp(proxy.url, version), 'staging'))).toBe('deployed to staging');
  });
});

test('a dropped stream of 2025 withdraws an ask, and keeps the result of an approved call', async () => {
  const gate = await startGate({ tools: '- {match: "mcp__ops__*", require_approval: true}' });
  const finishers = [];
  const server = await deployer(OLD, { work: () => new Promise((resolve) => finishers.push(resolve)) });
  const { url } = await listening(gate, ['--url', server.url]);
  const client = await overHttp(url, OLD);
  const session = { 'mcp-session-id': client.transport.sessionId };
  client.callTool({ name: 'work' }).catch(() => {});
  await gate.approve(await gate.prompted());
  await expect.poll(() => finishers).toHaveLength(1);
  deploy(client, 'nobody').catch(() => {});
  const prompt = await gate.prompted();

  await client.close();
  await expect.poll(() => gate.pending()).toEqual([]);
  expect(await gate.approve(prompt)).toMatchObject({ status: 409 });
  finishers[0](said('done'));
  await expect.poll(async () => JSON.stringify(await gate.receipts())).toContain('succeeded');
  const retry = { id: 'again', method: 'tools/call', params: { name: 'work' } };
  expect((await post(url, retry, session)).text).toMatch(/"done".*did not run again/);
  expect(server.deployed).toEqual([]);
});

test('a client that prefers 2026 falls back before a server of 2025', async () => {
  const gate = await startGate({ tools });
  const { url } = await deployer(OLD);
  for (const client of await Promise.all([overStdio(gate, url, NEW), overBoth(gate, url, NEW)])) {
    expect(client.getNegotiatedProtocolVersion()).toBe(OLD);
    expect(textOf(await deploy(client, 'staging'))).toBe('deployed to staging');
  }
});

test('the 1.x client gets a result whose stream the server closed and resumed', async () => {
  const gate = await startGate({ tools });
  const server = await deployer(OLD, {
    transport: { eventStore: new InMemoryEventStore(), retryInterval: 0 },
    async work({ closeSSEStream }) {
      closeSSEStream();
      // The example store orders its events by the millisecond.
      await new Promise((resolve) => setTimeout(resolve, 5));
      return said('resumed');
    },
  });
  const client = new FirstClient(INFO);
  onTestFinished(() => client.close());
  await client.connect(new FirstTransport(new URL((await listening(gate, ['--url', server.url])).url)));
  expect(textOf(await client.callTool({ name: 'work' }))).toBe('resumed');
});

test('clients of 2026 that use the same ids get their own progress and results', async () => {
  const gate = await startGate({ tools });
  const turns = [];
  const server = await deployer(NEW, {
    async work({ notify, _meta: { progressToken } }) {
      let progress: number;
      await new Promise((resolve) => {
        progress = turns.push(resolve);
        if (progress === 2) for (const go of turns) go();
      });
      await notify({ method: 'notifications/progress', params: { progressToken, progress } });
      return said(String(progress));
    },
  });
  const { url } = await listening(gate, ['--url', server.url]);
  async function work() {
    const seen = [];
    const onprogress = ({ progress }) => seen.push(progress);
    const result = await (await overHttp(url, NEW)).callTool({ name: 'work' }, { onprogress });
    return [textOf(result), ...seen].join();
  }
  expect((await Promise.all([work(), work()])).sort()).toEqual(['1,1', '2,2']);
});

describe('the HTTP front', () => {
  test('refuses a foreign Host or Origin, and a wrong token', async () => {
    const gate = await startGate({ tools });
    const allowed = ['--allow-host', 'Tools.example', '--allow-host', 'https://app.example:8443'];
    const { url } = await listening(gate, [...allowed, '--url', (await deployer(OLD)).url], {
      SALLYPORT_MCP_TOKEN: 'open-sesame',
    });
    const statusWith = async (headers) =>
      (await post(url, INITIALIZE, { authorization: 'Bearer open-sesame', ...headers })).status;

    for (const host of ['other.example', 'localhost.other.example'])
      expect(await statusWith({ host })).toBe(403);
    for (const origin of ['http://other.example', 'null', '']) expect(await statusWith({ origin })).toBe(403);
    for (const authorization of ['', 'Bearer wrong', 'open-sesame'])
      expect(await statusWith({ authorization })).toBe(401);
    expect(await statusWith({ origin: 'http://localhost:3000' })).toBe(200);
    expect(await statusWith({ host: 'tools.example:80', origin: 'https://app.example:8443' })).toBe(200);
  });

  test('keeps large integers, and refuses bad bodies and ended sessions', async () => {
    const gate = await startGate({ tools });
    const { url } = await listening(gate, ['--', ...VERBATIM]);
    const session = await sessionAt(url);
    const params = '{"name":"echo","arguments":{"n":9007199254740993}}';
    const call = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":${params}}`;
    expect((await post(url, call, session)).text).toContain('"n":9007199254740993');

    for (const [body, headers, status, problem] of [
      [call.padEnd(MAX_MESSAGE_BYTES + 1), session, 413, 'larger than the limit'],
      [`[${call}]`, session, 400, 'batches'],
      ['{', session, 400, 'invalid JSON'],
      [call, { ...session, 'content-type': 'text/plain' }, 415, 'Unsupported Media Type'],
      [call, {}, 400, 'Mcp-Session-Id is missing'],
    ])
      expect(await post(url, body, headers)).toMatchObject({
        status,
        text: expect.stringContaining(problem),
      });

    await (await request(url, { method: 'DELETE', headers: session })).body.dump();
    expect(await post(url, call, session)).toMatchObject({ status: 404 });
  });

  test('refuses a request of 2026 whose headers disagree with its body', async () => {
    const gate = await startGate({ tools });
    const server = await deployer(NEW);
    const { url } = await listening(gate, ['--url', server.url]);
    const _meta = {
      'io.modelcontextprotocol/protocolVersion': NEW,
      'io.modelcontextprotocol/clientCapabilities': {},
    };
    const call = {
      id: 1,
      method: 'tools/call',
      params: { name: 'deploy', arguments: { to: 'staging' }, _meta },
    };
    const headers = {
      'mcp-protocol-version': NEW,
      'mcp-method': 'tools/call',
      'mcp-name': 'deploy',
      'mcp-param-to': 'staging',
    };
    for (const header of Object.keys(headers))
      expect(await post(url, call, { ...headers, [header]: 'other' })).toMatchObject({
        status: 400,
        text: expect.stringContaining(header),
      });
    expect(await post(url, call, headers)).toMatchObject({ status: 200 });
    expect(server.deployed).toEqual(['staging']);
  });

  test('makes room for a new client by ending the session that was left longest ago', async () => {
    const gate = await startGate({ tools });
    const { url } = await listening(gate, ['--url', (await deployer(OLD)).url]);
    const staying = await overHttp(url, OLD);
    const left = [];
    while (left.length < 64) left.push(await sessionAt(url));

    const ping = async (session) => (await post(url, { id: 1, method: 'ping' }, session)).status;
    expect([await ping(left[0]), await ping(left[1]), await ping(left[63])]).toEqual([404, 200, 200]);
    expect(textOf(await deploy(staying, 'staging'))).toBe('deployed to staging');
  });
});

test('a server that turns the proxy away yields an error with the cause, and never the credential', async () => {
  const gate = await startGate({ tools });
  const answers = [
    [401, '{"error":{"message":"who?"}}'],
    [307, ''],
    [403, '{"error":{"code":403,"message":"not you"}}'],
  ];
  const seen = [];
  const { url } = await hosted(async (request, response) => {
    const [status, body] = answers[JSON.parse((await request.toArray()).join('')).id];
    seen.push(`${request.url} ${request.headers.authorization}`);
    response.writeHead(status, { location: '/elsewhere' }).end(body);
  });
  const { stdout, stderr } = await sallyport(
    ['mcp', '--name', 'ops', '--url', url, '--header', 'Authorization=AUTH'],
    {
      env: { ...accessTo(gate), AUTH: 'Bearer open-sesame' },
      input: answers.map((_, id) => JSON.stringify({ jsonrpc: '2.0', id, method: 'ping' })).join('\n'),
    },
  );
  const replies = stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(replies.sort((one, other) => one.id - other.id)).toMatchObject(
    ['HTTP 401: pass its credential', 'HTTP 307: redirects are not followed', 'not you'].map((cause) => ({
      jsonrpc: '2.0',
      error: { message: expect.stringContaining(cause) },
    })),
  );
  expect(seen).toEqual(Array(3).fill('/mcp Bearer open-sesame'));
  expect(stdout + stderr).not.toContain('open-sesame');
});
