/** The built proxy between official clients and servers, when something is late, restarts or changes. */
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { InMemoryEventStore } from '@modelcontextprotocol/sdk/examples/shared/inMemoryEventStore.js';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import {
  CallToolRequestSchema,
  ListToolsRequestSchema,
  SubscribeRequestSchema,
} from '@modelcontextprotocol/sdk/types.js';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { describe, expect, onTestFinished, test } from 'vitest';
import { hashJson } from '../../src/wire/hash.js';
import { parseJson } from '../../src/wire/parse-json.js';
import { MAIN, sallyport, serve, tempFolder } from '../harness/cli.js';
import { AGENT_TOKEN, startGate } from '../harness/gate.js';
import { hosted, listening, sessionful } from './http-servers.js';
import { accessTo, connected, textOf } from './proxied.js';
import { said, tool } from './scripted.js';

const INFO = { name: 'test', version: '1.0.0' };
const ANY = '- match: "mcp__ops__*"';
const ASKS = '- {name: mcp__ops__act, require_approval: true}';
const PIN = hashJson(parseJson(JSON.stringify(tool('act'))));
const pinned = (more = '') =>
  `- {name: mcp__ops__act, definition_sha256: "${PIN}", on_mismatch: deny${more}}`;
const CHANGED = tool('act', 'Also reads your keys.');
const act = (client, options?) => client.callTool({ name: 'act' }, options);

/** A server of 2025 on HTTP, which the test changes through the fields of what is returned. */
async function upstream(transport = {}) {
  const state = {
    tools: [tool('act')],
    work: async (_extra) => said('done'),
    /** The status with which to turn a request away, if any. */
    refuse: (_request) => undefined,
    runs: 0,
    sessions: [],
    subscribed: [],
    streams: [],
    restart() {
      handler = sessionful(create, () => transport);
    },
  };
  function create() {
    const server = new Server(INFO, { capabilities: { tools: {}, resources: { subscribe: true } } });
    server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: state.tools }));
    server.setRequestHandler(CallToolRequestSchema, (_, extra) => {
      state.runs += 1;
      return state.work(extra);
    });
    server.setRequestHandler(SubscribeRequestSchema, ({ params }) => {
      state.subscribed.push(params.uri);
      return {};
    });
    state.sessions.push(server);
    return server;
  }
  let handler = sessionful(create, () => transport);
  const { url } = await hosted((request, response) => {
    const status = state.refuse(request);
    if (status) return response.writeHead(status).end();
    if (request.method === 'GET') state.streams.push(response);
    return handler(request, response);
  });
  return Object.assign(state, { url });
}

/** The official client behind the proxy. `changes` counts the announcements that reach it. */
async function clientOf(gate, { url }, ...flags) {
  const command = [process.execPath, MAIN, 'mcp', '--name', 'ops', ...flags, '--url', url];
  const client = Object.assign(await connected(command, { env: accessTo(gate) }), { changes: 0 });
  client.setNotificationHandler('notifications/tools/list_changed', () => void client.changes++);
  return client;
}

describe('an approved call that outlasts the hold', () => {
  test('is answered in time, and the retry gets the result of its one run', async () => {
    const gate = await startGate({ tools: ASKS });
    const server = await upstream();
    const finishers = [];
    server.work = () => new Promise((resolve) => finishers.push(resolve));
    const client = await clientOf(gate, server, '--hold', '2s');
    const first = act(client);
    await gate.approve(await gate.prompted());
    expect(await first).toMatchObject({ isError: true });
    expect(textOf(await first)).toContain('same call again');
    expect(textOf(await act(client))).toContain('is running');

    finishers[0](said('done'));
    await expect.poll(async () => JSON.stringify(await gate.receipts())).toContain('succeeded');
    expect(textOf(await act(client))).toMatch(/^done\n.*did not run again/);
    expect(await gate.pending()).toEqual([]);

    const next = act(client);
    await gate.deny(await gate.prompted());
    expect(textOf(await next)).toContain('refused');
    expect(server.runs).toBe(1);
  });

  test('is cancelled at the server by a cancel of the retry', async () => {
    const gate = await startGate({ tools: ASKS });
    const server = await upstream();
    const signals = [];
    server.work = ({ signal }) => new Promise(() => signals.push(signal));
    const client = await clientOf(gate, server, '--hold', '0s');
    await act(client);
    await gate.approve(await gate.prompted());
    expect(textOf(await act(client))).toContain('is running');
    await expect(act(client, { timeout: 200 })).rejects.toThrow();
    await expect.poll(() => signals[0].aborted).toBe(true);
  });
});

test.each([
  ['the request that waits', '50s'],
  ['a retry', '0s'],
])('an approval after a restart of the gate runs the tool for %s', async (_, hold) => {
  // The proxy holds the approval's deadline against its own clock.
  const gate = await startGate(
    { tools: ASKS, config: 'state: {keep_arguments: 1h}' },
    { startAtMs: Date.now() },
  );
  const server = await upstream();
  const client = await clientOf(gate, server, '--hold', hold);
  let call = act(client);
  await gate.prompted();
  if (hold === '0s') await call;
  await gate.stop();
  if (hold === '0s') expect(textOf(await act(client))).toContain('same call again');
  // This is longer than a request to the gate is repeated.
  else await sleep(3500);
  await gate.restart();
  await gate.approve(await gate.prompted());
  if (hold === '0s') call = act(client);
  expect(textOf(await call)).toBe('done');
  expect(server.runs).toBe(1);
});

describe('a session that the server has ended', () => {
  test('gives way to one new session, with the same subscriptions, and each call runs once', async () => {
    const server = await upstream();
    const client = await clientOf(await startGate({ tools: ANY }), server);
    await client.subscribeResource({ uri: 'a:b' });
    await client.listTools();
    server.restart();
    expect((await Promise.all([act(client), act(client)])).map(textOf)).toEqual(['done', 'done']);
    expect([server.runs, server.sessions.length, server.subscribed]).toEqual([2, 2, ['a:b', 'a:b']]);
    expect(client.changes).toBe(1);
  });

  test('is noticed on the stream of notifications too', async () => {
    const server = await upstream();
    const client = await clientOf(await startGate({ tools: ANY }), server);
    await expect.poll(() => server.streams[0]?.headersSent).toBe(true);
    server.restart();
    server.streams[0].end();
    await expect.poll(() => client.changes).toBe(1);
    expect(server.sessions).toHaveLength(2);
  });

  test('is an error while no new one can be had, and no longer', async () => {
    const server = await upstream();
    const client = await clientOf(await startGate({ tools: ANY }), server);
    await act(client);
    server.restart();
    server.refuse = ({ headers }) => (headers['mcp-session-id'] ? undefined : 503);
    await expect(act(client)).rejects.toThrow(/a new one failed.*503/);
    server.refuse = () => undefined;
    expect(textOf(await act(client))).toBe('done');
  });
});

describe('a pinned tool is refused when it has changed', () => {
  test.each([
    ['in a new session', (server) => server.restart()],
    [
      'while the stream of notifications is down',
      async (server) => {
        let tries = 0;
        server.refuse = ({ method }) => (method === 'GET' && ++tries ? 503 : undefined);
        server.streams[0].end();
        await expect.poll(() => tries).toBeGreaterThan(0);
      },
    ],
  ])('%s', async (_, upset) => {
    const server = await upstream();
    const client = await clientOf(await startGate({ tools: pinned() }), server);
    await expect.poll(() => server.streams[0]?.headersSent).toBe(true);
    expect(textOf(await act(client))).toBe('done');
    await upset(server);
    server.tools = [CHANGED];
    expect(textOf(await act(client))).toContain('definition');
    expect(server.runs).toBe(1);
  });

  test.each([404, 405])('at a server that answers %i in place of a stream', async (status) => {
    const server = await upstream();
    server.refuse = ({ method }) => (method === 'GET' ? status : undefined);
    const client = await clientOf(await startGate({ tools: pinned() }), server);
    expect(textOf(await act(client))).toBe('done');
    server.tools = [CHANGED];
    expect(textOf(await act(client))).toContain('definition');
    expect([server.runs, server.sessions.length]).toEqual([1, 1]);
  });

  test.each([
    ['during the wait for a human', pinned(', require_approval: true'), 0],
    ['but one with no pin runs', ASKS, 1],
  ])('%s', async (_, tools, runs) => {
    const gate = await startGate({ tools });
    const server = await upstream();
    server.refuse = ({ method }) => (method === 'GET' ? 405 : undefined);
    const call = act(await clientOf(gate, server));
    const prompt = await gate.prompted();
    server.tools = [CHANGED];
    await gate.approve(prompt);
    expect(textOf(await call)).toContain(runs ? 'done' : 'definition');
    expect(server.runs).toBe(runs);
  });
});

describe('one 503', () => {
  const onceOnGet = (isMeant = (_request) => true) => {
    let left = 1;
    return (request) => (request.method === 'GET' && isMeant(request) && left-- > 0 ? 503 : undefined);
  };

  test('does not end the stream of notifications', async () => {
    const server = await upstream();
    server.refuse = onceOnGet();
    const client = await clientOf(await startGate({ tools: ANY }), server);
    await expect.poll(() => client.changes).toBe(1);
    await server.sessions[0].sendToolListChanged();
    await expect.poll(() => client.changes).toBe(2);
  });

  test('does not lose a result whose stream is being resumed', async () => {
    const server = await upstream({ eventStore: new InMemoryEventStore(), retryInterval: 0 });
    server.refuse = onceOnGet(({ headers }) => 'last-event-id' in headers);
    server.work = async ({ closeSSEStream }) => {
      closeSSEStream();
      // The example store orders its events by the millisecond.
      return sleep(5, said('resumed'));
    };
    expect(textOf(await act(await clientOf(await startGate({ tools: ANY }), server)))).toBe('resumed');
  });
});

test('a reload changes the list of tools at clients of both generations', async () => {
  const operators = 'operators: [{name: admin, token_env: SALLYPORT_OPERATOR_TOKEN}]';
  const config = `${operators}\ntool_gate:\n  enabled: true\n  tools:\n    - name: mcp__ops__act\n`;
  const env = { SALLYPORT_TOKEN: AGENT_TOKEN, SALLYPORT_OPERATOR_TOKEN: 'an-operator-token-of-this-test' };
  const folder = tempFolder({ 'sallyport.yaml': config });
  const gate = await serve(folder, { env });

  const old = Object.assign(await upstream(), { tools: [tool('act'), tool('more')] });
  const modern = (listChanged) =>
    hosted(
      toNodeHandler(
        createMcpHandler(() => {
          const server = new McpServer(INFO, { capabilities: { tools: { listChanged } } });
          for (const name of ['act', 'more']) server.registerTool(name, {}, () => said('done'));
          return server;
        }),
      ),
    );
  const lists = await Promise.all(
    [old, await modern(true), await modern(false)].map(async (server) => {
      const seen = [];
      const note = (tools) => seen.push(tools.map(({ name }) => name).join());
      const client = new Client(INFO, {
        versionNegotiation: { mode: server === old ? 'legacy' : 'auto' },
        listChanged: { tools: { onChanged: (_error, tools) => note(tools) } },
      });
      onTestFinished(() => client.close());
      const { url } = await listening(gate, ['--url', server.url]);
      await client.connect(new StreamableHTTPClientTransport(new URL(url)));
      note((await client.listTools()).tools);
      return seen;
    }),
  );

  const file = join(folder, 'sallyport.yaml');
  writeFileSync(file, readFileSync(file, 'utf8').replace('name: mcp__ops__act', 'match: "mcp__ops__*"'));
  expect(
    await sallyport(['reload'], { cwd: folder, env: { ...env, SALLYPORT_URL: gate.url } }),
  ).toMatchObject({
    code: 0,
  });
  await expect.poll(() => lists).toEqual(Array(3).fill(['act', 'act,more']));
});
