import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, onTestFinished, test, vi } from 'vitest';
import { CONFIG, operatedGate } from '../cli/operated-gate.js';
import { tempFolder } from '../harness/cli.js';
import { OPERATOR_TOKEN, startGate } from '../harness/gate.js';
import { hasPostgres, newPostgresDatabase, PASSWORD } from '../harness/postgres.js';
import { startRelay } from '../store/postgres/relay.js';
import { onPostgres } from './postgres-gate.js';

test('a reload of the same text keeps the compiled policy, and still reads the files beside it', async () => {
  const contracts = (keyword) =>
    JSON.stringify({
      schema: 'gatekeeper.contract/1',
      contracts: [
        { tool: 'read', predicates: [{ kind: 'deniedKeywords', argument: 'a', keywords: [keyword] }] },
      ],
    });
  const path = join(tempFolder({ 'c.json': contracts('red') }), 'c.json');
  const gate = await operatedGate(CONFIG.replace('tool_gate:', `tool_gate:\n  contracts: ${path}`));
  const decisionOn = async (a) => (await gate.ask({ tool: 'read', args: { a } })).decision;
  // A guard's timings last as long as its compiled policy.
  const timings = async () =>
    (await gate.request('/operator/guards', { token: 'admin-token-number-one' })).json.guards;
  expect(await decisionOn('blue')).toBe('allow');
  const before = await timings();
  expect(before[0].calls).toBe(1);
  expect((await gate.run('reload')).code).toBe(0);
  expect(await timings()).toEqual(before);

  writeFileSync(path, contracts('blue'));
  expect((await gate.run('reload')).code).toBe(0);
  expect([await decisionOn('red'), await decisionOn('blue')]).toEqual(['allow', 'deny']);
});

test('the longest note fits when every character is escaped', async () => {
  const gate = await startGate({ tools: '- {name: send, risk: high}' });
  const { action_id } = await gate.ask({ tool: 'send', mode: 'async' });
  const deny = (count) =>
    gate.request(`/operator/actions/${action_id}/deny`, {
      token: OPERATOR_TOKEN,
      body: `{"note":"${'\\ud83d\\ude00'.repeat(count)}"}`,
    });
  expect((await deny(1400)).status).toBe(413);
  expect((await deny(1000)).status).toBe(200);
  expect((await gate.receipts()).at(-1).note).toBe('😀'.repeat(1000));
});

test('/readyz does not wait for a store that hangs, and sends it one probe', async () => {
  const gate = await startGate({ tools: '- name: read' });
  let release = () => {};
  const commands = vi
    .spyOn(gate.engine, 'call')
    .mockImplementationOnce(() => new Promise((resolve) => (release = resolve)));
  for (let round = 0; round < 2; round += 1) {
    expect((await gate.request('/readyz')).status).toBe(503);
    await gate.advance(1000);
  }
  expect(commands.mock.calls.filter(([name]) => name === 'probe')).toHaveLength(1);
  release();
  await expect.poll(async () => (await gate.request('/readyz')).status).toBe(200);
});

test.skipIf(!hasPostgres)('/readyz answers before the driver gives up on a paused PostgreSQL', async () => {
  const relay = await startRelay(await newPostgresDatabase());
  const gate = await onPostgres(relay.url).serve();
  relay.isHung = true;
  expect((await gate.request('/readyz')).status).toBe(503);
  relay.cut();
  await expect.poll(async () => (await gate.request('/readyz')).status).toBe(200);
  expect(JSON.stringify(await gate.stop())).toContain('no commit within');
});

test.skipIf(!hasPostgres)('a URL with a user and no host reaches PostgreSQL by its socket', async () => {
  const { username, password, pathname, port } = new URL(await newPostgresDatabase());
  const folder = tempFolder();
  const socket = createServer((client) => {
    const database = connect(Number(port), '127.0.0.1').on('error', () => client.destroy());
    client
      .on('error', () => database.destroy())
      .pipe(database)
      .pipe(client);
  });
  await once(socket.listen(join(folder, '.s.PGSQL.5432')), 'listening');
  onTestFinished(() => void socket.close());
  const urlAt = (host) => `postgres://${username}:${password}@${pathname}?host=${host}`;
  const gate = await onPostgres(urlAt(folder)).serve();
  expect((await gate.ask({ tool: 'read' })).decision).toBe('allow');

  const { stderr } = await onPostgres(urlAt(join(folder, 'absent'))).run('receipts list');
  expect(stderr).toContain(`${folder}/absent${pathname}`);
  expect(stderr).not.toContain(PASSWORD);
});

test('the start script rebuilds a SQLite that this Node cannot load, once', async () => {
  const install = `node -e "require('fs').writeFileSync('built.js', 'module.exports = class {}')"`;
  const cwd = tempFolder({
    'package.json': JSON.stringify({
      dependencies: { 'better-sqlite3': '1.0.0' },
      allowScripts: { 'better-sqlite3': true },
    }),
    'node_modules/.package-lock.json': '',
    'node_modules/better-sqlite3/package.json': JSON.stringify({
      name: 'better-sqlite3',
      version: '1.0.0',
      scripts: { install },
    }),
    'node_modules/better-sqlite3/index.js': "module.exports = function () { require('./built.js'); };",
  });
  const script = fileURLToPath(new URL('../../scripts/install-if-needed.js', import.meta.url));
  const env = {
    PATH: process.env.PATH,
    HOME: cwd,
    npm_config_offline: 'true',
    npm_config_update_notifier: 'false',
  };
  const run = async () => (await promisify(execFile)(process.execPath, [script], { cwd, env })).stdout;
  expect(await run()).toContain('Rebuilding SQLite');
  expect(existsSync(join(cwd, 'node_modules/better-sqlite3/built.js'))).toBe(true);
  expect(await run()).toBe('');
});
