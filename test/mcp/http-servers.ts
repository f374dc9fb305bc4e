import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { vi } from 'vitest';
import { start } from '../harness/cli.js';
import { onLoopback } from '../harness/loopback.js';
import { accessTo } from './proxied.js';

/** Serves `handler` on loopback until `stop`, or the end of the test. */
export async function hosted(handler) {
  const { url, stop } = await onLoopback(createServer(handler));
  return { url: `${url}/mcp`, stop };
}

/** A handler of 2025, which gives each session a 1.x server from `create`. */
export function sessionful(create, options = (_request) => ({})) {
  const sessions = new Map();
  return async (request, response) => {
    const id = request.headers['mcp-session-id'];
    if (sessions.has(id)) return sessions.get(id).handleRequest(request, response);
    if (id) return response.writeHead(404).end();
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => void sessions.set(id, transport),
      ...options(request),
    });
    await create().connect(transport);
    return transport.handleRequest(request, response);
  };
}

/** The built proxy on a free port, as `ops`. `args` name the server. */
export async function listening(gate, args, env = {}) {
  const proxy = start(['mcp', '--name', 'ops', '--listen', '0', ...args], {
    env: { ...accessTo(gate), ...env },
  });
  const url = await vi.waitUntil(() => /listening on (\S+)\n/.exec(proxy.output())?.[1], { timeout: 60_000 });
  return { ...proxy, url };
}
