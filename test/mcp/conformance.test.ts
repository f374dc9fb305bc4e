import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { tempFolder } from '../harness/cli.js';
import { startGate } from '../harness/gate.js';
import { conformanceServer } from './conformance-server.js';
import { hosted, listening, sessionful } from './http-servers.js';

const SUITE = fileURLToPath(
  new URL('../../node_modules/@modelcontextprotocol/conformance/dist/index.js', import.meta.url),
);

/** How many checks passed and failed in each scenario of the server suite. */
async function scenariosAt(url) {
  const cwd = tempFolder();
  const output = await new Promise<string>((resolve) =>
    execFile(process.execPath, [SUITE, 'server', '--url', url], { cwd }, (_error, stdout) => resolve(stdout)),
  );
  return [...output.matchAll(/^\S ([\w-]+): (\d+) passed, (\d+) failed/gm)].map(
    ([, name, passed, failed]) => ({
      name,
      passed: Number(passed),
      failed: Number(failed),
    }),
  );
}

test('the conformance suite passes the same scenarios with the proxy as without', async () => {
  const gate = await startGate({ tools: '- match: "mcp__ops__*"' });
  const server = await hosted(
    sessionful(conformanceServer, ({ socket }) => ({
      enableDnsRebindingProtection: true,
      allowedHosts: [`127.0.0.1:${socket.localPort}`],
    })),
  );
  const proxy = await listening(gate, ['--url', server.url]);

  const [direct, gated] = await Promise.all([scenariosAt(server.url), scenariosAt(proxy.url)]);
  expect(direct.filter(({ passed, failed }) => passed > 0 && failed === 0)).toHaveLength(30);
  expect(gated).toEqual(direct);
  const receipts = JSON.stringify(await gate.receipts());
  for (const tool of ['test_simple_text', 'resources.read', 'prompts.get', 'sampling.createMessage'])
    expect(receipts).toContain(`mcp__ops__${tool}`);
});
