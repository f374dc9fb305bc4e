import { fileURLToPath } from 'node:url';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { onTestFinished } from 'vitest';
import { MAIN } from '../harness/cli.js';
import { AGENT_TOKEN } from '../harness/gate.js';

const script = (path) => [process.execPath, fileURLToPath(new URL(path, import.meta.url))];

export const FILESYSTEM = script('../../node_modules/@modelcontextprotocol/server-filesystem/dist/index.js');
export const EVERYTHING = script('../../node_modules/@modelcontextprotocol/server-everything/dist/index.js');
export const DEPLOYER = script('./servers/deployer.mjs');
export const VERBATIM = script('./servers/verbatim.mjs');

export const accessTo = (gate) => ({ SALLYPORT_URL: gate.url, SALLYPORT_TOKEN: AGENT_TOKEN });
export const textOf = (result) => result.content.map(({ text }) => text).join('\n');

/** The official client, connected to a command over stdio until the test ends. */
export async function connected(
  [command, ...args],
  { env = {}, options = {}, prepare = (_client) => {} } = {},
) {
  const client = new Client({ name: 'test', version: '1.0.0' }, options);
  prepare(client);
  onTestFinished(() => client.close());
  await client.connect(new StdioClientTransport({ command, args, env, stderr: 'ignore' }));
  return client;
}

/** The same, with the built proxy between the client and `server`. */
export function proxied(gate, name, server, { flags = [], env = {}, ...rest } = {}) {
  const command = [process.execPath, MAIN, 'mcp', '--name', name, ...flags, '--', ...server];
  return connected(command, { env: { ...accessTo(gate), ...env }, ...rest });
}
