import { onTestFinished, vi } from 'vitest';
import type { TransportListener } from '../../src/adapters/mcp/link.js';
import { readMessage } from '../../src/adapters/mcp/message.js';
import { openSession } from '../../src/adapters/mcp/session.js';
import { createClient } from '../../src/client/gate-client.js';
import { maskSecrets } from '../../src/guards/result/mask.js';
import { writeJson } from '../../src/wire/write-json.js';
import { AGENT_TOKEN } from '../harness/gate.js';

export const tool = (name, description = 'A tool.') => ({
  name,
  description,
  inputSchema: { type: 'object' },
});
export const said = (text) => ({ content: [{ type: 'text', text }] });

/** A session in this process, named `s`, before a server whose `methods` give the result for a request's params. */
export function scripted(gate, methods = {}, { holdMs = 50_000 } = {}) {
  const answers = {
    'tools/list': () => ({ tools: [tool('act')] }),
    'tools/call': () => said('done'),
    ...methods,
  };
  const toServer = [];
  const toClient = [];
  let listener: TransportListener;
  const emit = (message) => listener.onText(JSON.stringify({ jsonrpc: '2.0', ...message }));
  const transport = {
    async send(message) {
      const { id, method, params, error } = JSON.parse(writeJson(message));
      toServer.push({ id, method, params, error });
      if (answers[method]) emit({ id, result: await answers[method](params) });
    },
    async close() {},
  };
  const session = openSession(
    {
      gate: createClient({ url: gate.url, token: AGENT_TOKEN, retryForMs: 0 }),
      server: 's',
      holdMs,
      mask: maskSecrets,
      warn() {},
      connect(given) {
        listener = given;
        return transport;
      },
    },
    { send: (message) => toClient.push(JSON.parse(writeJson(message))), onServerClose() {} },
  );
  onTestFinished(() => session.close());

  let lastId = 0;
  const send = (message) => session.receive(readMessage(JSON.stringify({ jsonrpc: '2.0', ...message })));
  function request(method, params = {}) {
    const id = ++lastId;
    send({ id, method, params });
    return vi.waitUntil(() => toClient.find((reply) => reply.id === id), { timeout: 60_000, interval: 5 });
  }
  return {
    session,
    toClient,
    toServer,
    emit,
    send,
    request,
    call: async (name, args = {}, more = {}) =>
      (await request('tools/call', { name, arguments: args, ...more })).result,
    received: (method = 'tools/call') => toServer.filter((message) => message.method === method),
  };
}
