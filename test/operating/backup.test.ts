import { createHmac } from 'node:crypto';
import { copyFileSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, test } from 'vitest';
import { operatedGate } from '../cli/operated-gate.js';
import { sallyport, serve } from '../harness/cli.js';
import { AGENT_TOKEN, startGate } from '../harness/gate.js';

const TOOLS = `
  - {name: read}
  - {name: pay, max_calls_per_day: 3, on_mismatch: deny}
  - {name: send, require_approval: true, allow_grants: true, remember_approval: true}
`;

async function gateWithCli(config = 'state: {keep_arguments: 1h}', toolGate = '') {
  const gate = await startGate({ tools: TOOLS, config, toolGate }, { startAtMs: Date.now() });
  const run = (words: string, env = {}) => sallyport(words.split(' '), { cwd: gate.folder, env });
  const execute = async (body) => (await gate.consume(await gate.ask(body))).permit;
  return { gate, run, execute, file: (name: string) => join(gate.folder, name) };
}

test('a backup taken under load is private, whole, and holds all that was acknowledged', async () => {
  const { gate, run, execute, file } = await gateWithCli();
  await execute({ tool: 'read', action_id: 'before' });
  let isDone = false;
  const load = Array.from({ length: 4 }, async () => {
    while (!isDone) expect(await execute({ tool: 'read' })).toBe('execute');
  });
  const backup = await run('backup b.db');
  isDone = true;
  await Promise.all(load);
  expect(backup).toMatchObject({ code: 0, stdout: expect.stringContaining('The master key is not in it') });
  expect(statSync(file('b.db')).mode & 0o777).toBe(0o600);
  expect(readdirSync(gate.folder).filter((name) => name.startsWith('b.db'))).toEqual(['b.db']);

  await gate.stop();
  expect(await run('restore b.db')).toMatchObject({ code: 0, stderr: '' });
  expect(await run('receipts verify')).toMatchObject({ code: 0 });
  await gate.restart();
  expect(await gate.poll('before')).toMatchObject({ state: 'consumed' });
});

test("a backup replaces a file only when told to, and never one of the gate's", async () => {
  const { run, file } = await gateWithCli();
  writeFileSync(file('b.db'), 'mine');
  const refusals = {
    'backup b.db': 'it exists',
    'backup state.db --overwrite': "gate's own files",
    'backup state.db.key --overwrite': "gate's own files",
    'backup nowhere/b.db': 'no folder nowhere',
    'backup . --overwrite': 'not a regular file',
  };
  for (const [words, cause] of Object.entries(refusals))
    expect(await run(words)).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
  expect(readFileSync(file('b.db'), 'utf8')).toBe('mine');
  expect(JSON.parse((await run('backup b.db --overwrite --json')).stdout).bytes).toBe(
    statSync(file('b.db')).size,
  );
});

test('a restore releases no second execution, and overspends no cap', async () => {
  const { gate, run, execute, file } = await gateWithCli();
  const open = await gate.ask({ tool: 'pay', action_id: 'open' });
  await gate.ask({ tool: 'send', action_id: 'waiting', mode: 'async' });
  await gate.engine.call('grant', { tool: 'send', operator: 'admin', durationMs: 3_600_000 });
  await run('backup b.db');
  await gate.consume(open);
  await execute({ tool: 'pay', action_id: 'lost' });
  await run('gate contain agent rogue');
  await run('receipts checkpoint --out checkpoint.json');
  await gate.stop();

  const outcome = JSON.parse((await run('restore b.db --json')).stdout);
  expect(outcome).toMatchObject({
    lost_receipts: 4,
    lost_consumes: 2,
    expired_actions: 2,
    ended_grants: 1,
    carried_over: true,
  });
  const replaced = new Database(outcome.replaced_store, { readonly: true });
  expect(replaced.prepare("SELECT state FROM actions WHERE action_id = 'lost'").pluck().get()).toBe(
    'consumed',
  );
  replaced.close();
  const { faults } = JSON.parse((await run('receipts verify --checkpoint checkpoint.json --json')).stdout);
  expect(faults.map(({ chain, sequence, kind }) => [chain, sequence, kind])).toEqual([
    [1, 4, 'restored'],
    [2, 1, 'restored'],
  ]);

  // A second restore must not forget what the first took over.
  await run('restore b.db');
  await gate.restart();
  expect(await gate.ask({ tool: 'read' })).toMatchObject({
    rule: 'freeze',
    reason: expect.stringContaining(outcome.lost_from),
  });
  await run('gate unfreeze');
  expect(await gate.consume(open)).toMatchObject({ decision: 'deny', state: 'expired' });
  expect(await gate.poll('waiting')).toMatchObject({ state: 'expired', rule: 'restored' });
  expect(await gate.ask({ tool: 'pay', action_id: 'lost' })).toMatchObject({
    decision: 'deny',
    rule: 'restored',
  });
  expect(await gate.ask({ tool: 'read', agent: 'rogue' })).toMatchObject({ rule: 'containment' });
  expect(await gate.engine.call('grants')).toEqual([]);
  expect(await execute({ tool: 'pay' })).toBe('execute');
  expect(await gate.ask({ tool: 'pay' })).toMatchObject({ rule: 'max_calls_per_day' });
  expect(statSync(file('state.db')).mode & 0o777).toBe(0o600);
});

test('a restore refuses a running gate and every unfit file, and changes nothing', async () => {
  const { gate, run, execute, file } = await gateWithCli();
  await execute({ tool: 'pay' });
  await run('backup b.db');
  for (const words of ['restore b.db', 'restore --in-place'])
    expect((await run(words)).stderr).toContain('server is already using');
  await gate.stop();
  const changed = (name: string, statement: string) => {
    copyFileSync(file('b.db'), file(name));
    new Database(file(name)).exec(statement).close();
  };
  changed('edited', "UPDATE records SET value = '{}' WHERE shelf = 'totals'");
  changed('newer', 'PRAGMA user_version = 99');
  changed('foreign', 'PRAGMA application_id = 1');
  writeFileSync(file('short'), readFileSync(file('b.db')).subarray(0, 9000));
  const before = [readdirSync(gate.folder), readFileSync(file('state.db')).toString('hex')];
  const refusals = {
    edited: 'was changed after',
    newer: 'newer release',
    foreign: 'not a Sallyport backup',
    'sallyport.yaml': 'not a Sallyport backup',
    short: 'damaged',
    absent: 'no such file',
    'state.db': '--in-place',
  };
  for (const [name, cause] of Object.entries(refusals))
    expect(await run(`restore ${name}`)).toMatchObject({ code: 1, stderr: expect.stringContaining(cause) });
  expect((await run('restore b.db', { SALLYPORT_MASTER_KEY: '1'.repeat(64) })).stderr).toContain(
    'another master key',
  );
  expect([readdirSync(gate.folder), readFileSync(file('state.db')).toString('hex')]).toEqual(before);
});

test('an unreadable store is kept, and the restore says what it cannot know', async () => {
  const { gate, run, file } = await gateWithCli();
  await run('backup b.db');
  await gate.stop();
  writeFileSync(file('state.db'), 'ruined');
  const { stdout } = await run('restore b.db');
  expect(stdout).toContain('is not known');
  expect(readFileSync(/kept as (.*)/.exec(stdout)[1], 'utf8')).toBe('ruined');
});

test.each(['a copied backup', 'a snapshot'])('%s starts frozen, and keeps no right to act', async (kind) => {
  const taint = 'guards: [{kind: taint, tools: [pay], sources: [send]}]';
  const { gate, run, file } = await gateWithCli('', taint);
  const permit = await gate.ask({ tool: 'pay', run_id: 'r' });
  const send = { tool: 'send', run_id: 's', mode: 'async' };
  await gate.approve(await gate.ask(send));
  const session = { kind: 'session', secret: 's' } as const;
  await gate.engine.call('keepPass', {
    ...session,
    pass: { operator: 'admin', proof: 'p' },
    lifeMs: 3_600_000,
  });
  await run('backup b.db');
  await gate.stop();
  if (kind === 'a snapshot') await run('restore --in-place');
  else copyFileSync(file('b.db'), file('state.db'));
  await gate.restart();

  expect(await gate.ask({ tool: 'read' })).toMatchObject({ rule: 'freeze' });
  await run('gate unfreeze');
  await gate.restart({ config: 'webhook: {require_signature: true}' });
  const time = Math.floor(gate.now() / 1000) - 5;
  const mac = createHmac('sha256', AGENT_TOKEN).update(`${time}.{}`).digest('hex');
  const headers = { 'X-Draftcat-Signature': `t=${time},v1=${mac}` };
  expect((await gate.ask('{}', { headers })).error).toContain('used before');

  await gate.restart({ config: '' });
  expect(await gate.consume(permit)).toMatchObject({ decision: 'deny', state: 'expired' });
  expect((await gate.engine.call('status')).caps).toMatchObject([{ used: '1' }]);
  expect(await gate.ask(send)).toMatchObject({ state: 'pending' });
  expect(await gate.ask({ tool: 'pay', run_id: 'r', args: { a: 'text' } })).toMatchObject({
    rule: 'guard.taint',
  });
  expect(await gate.engine.call('findPass', session)).toBeUndefined();
  expect((await gate.receipts()).filter(({ decision }) => decision === 'restore')).toHaveLength(1);
});

test("a crashed store's log is moved aside with it, and is never replayed into a copied backup", async () => {
  const gate = await operatedGate();
  const file = (name: string) => join(gate.cwd, name);
  await gate.run('backup', 'b.db');
  await gate.consume(await gate.ask({ tool: 'read' }));
  await gate.kill('SIGKILL');
  const log = readFileSync(file('data/gate.db-wal'));
  const outcome = JSON.parse((await gate.run('restore', 'b.db', '--json')).stdout);
  expect(outcome.lost_consumes).toBe(1);
  expect(readFileSync(`${outcome.replaced_store}-wal`).equals(log)).toBe(true);

  copyFileSync(file('b.db'), file('data/gate.db'));
  writeFileSync(file('data/gate.db-wal'), log);
  await expect(serve(gate.cwd)).rejects.toThrow('the log of another store');
  rmSync(file('data/gate.db-wal'));
  const server = await serve(gate.cwd);
  await expect.poll(server.output).toContain('restored from a backup');
});

test('a copied backup whose totals were changed is not served', async () => {
  const { gate, run, execute, file } = await gateWithCli();
  await execute({ tool: 'pay' });
  await run('backup b.db');
  await gate.stop();
  copyFileSync(file('b.db'), file('state.db'));
  new Database(file('state.db')).exec("UPDATE records SET value = '{}' WHERE shelf = 'totals'").close();
  await expect(gate.restart()).rejects.toThrow('was changed after it was written');
  expect(await run('restore b.db')).toMatchObject({ code: 0 });
  await gate.restart();
  expect((await gate.engine.call('status')).caps).toMatchObject([{ used: '1' }]);
});
