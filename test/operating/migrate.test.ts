import { readFileSync, writeFileSync } from 'node:fs';
import Database from 'better-sqlite3';
import { describe, expect, test } from 'vitest';
import { openStore } from '../../src/store/open-store.js';
import { sallyport } from '../harness/cli.js';
import { startGate } from '../harness/gate.js';
import { hasPostgres, newPostgresDatabase, PASSWORD, sql } from '../harness/postgres.js';
import { MASTER_KEY, onPostgres, TOKENS } from './postgres-gate.js';

const DAY_MS = 86_400_000;
const SETUP = {
  tools: `
    - {name: read}
    - {name: buy}
    - {name: pay, max_calls_per_day: 2, on_mismatch: deny}
    - {name: send, require_approval: true, allow_grants: true}`,
  toolGate: 'guards: [{kind: run_budget, tools: [buy], max_calls: 1}]',
  config: `
    state: {keep_arguments: 1h, retention: 1d}
    timeouts: {operator_approval: 1h}`,
};
const refusal = (words: string) => ({ code: 1, stderr: expect.stringContaining(words) });

async function gateToMove(startAtMs = Date.now()) {
  const gate = await startGate(SETUP, { startAtMs });
  const key = readFileSync(`${gate.statePath}.key`, 'utf8').trim();
  const url = await newPostgresDatabase();
  return { gate, key, url, switchOver: () => onPostgres(url, gate.folder, key) };
}

async function openFile(path: string, key: string) {
  return openStore({ location: { path }, masterKey: Buffer.from(key, 'hex'), role: 'cli' });
}

describe.skipIf(!hasPostgres)('sallyport migrate', () => {
  test('moves all that the gate has promised, and retires the file', async () => {
    const { gate, switchOver } = await gateToMove(Date.now() - 3 * DAY_MS);
    await gate.consume(await gate.ask({ tool: 'read' }));
    await gate.runFor(3 * DAY_MS);
    const [spent, open] = [await gate.ask({ tool: 'pay' }), await gate.ask({ tool: 'pay', args: { n: 2 } })];
    await gate.consume(spent);
    await gate.ask({ tool: 'buy', run_id: 'run', agent: 'büyer \\ 🛒' });
    await gate.ask({ tool: 'send', action_id: 'waiting', mode: 'async', args: { to: 'a\0b' } });
    await gate.request('/operator/grants', {
      body: { tool: 'send', agent: 'trusted', duration: '1h', uses: 1 },
    });
    for (let pass = await gate.engine.call('prune'); pass; ) pass = await gate.engine.call('prune', pass);
    await Promise.all(Array.from({ length: 600 }, (_, n) => gate.ask({ tool: 'read', args: { n } })));
    const before = async (path) => (await gate.request(path)).json;
    const [actions, runs] = [await before('/operator/actions?limit=1000'), await before('/operator/runs')];
    await gate.stop();
    const onFile = (words) => sallyport(words.split(' '), { cwd: gate.folder, env: TOKENS });
    await onFile('gate contain agent rogue');
    await onFile('receipts checkpoint --out old.json');
    const [exported, oldConfig] = [
      await onFile('receipts export --format chain'),
      readFileSync(gate.configPath),
    ];

    const { run, serve } = switchOver();
    const moving = await run('migrate state.db --json');
    expect(moving.stderr).toBe('');
    expect(JSON.parse(moving.stdout)).toMatchObject({ actions: 604, receipts: 607, faults: [] });
    expect((await run('receipts export --format chain')).stdout).toBe(exported.stdout);

    const moved = await serve();
    expect((await moved.request('/operator/actions?limit=1000')).json.actions).toEqual(actions.actions);
    expect((await moved.request('/operator/runs')).json.runs).toEqual(runs.runs);
    expect(await moved.consume(spent)).toMatchObject({ rule: 'already_consumed' });
    expect((await moved.consume(open)).permit).toBe('execute');
    expect(await moved.ask({ tool: 'pay', args: { n: 3 } })).toMatchObject({ rule: 'max_calls_per_day' });
    expect((await moved.ask({ tool: 'buy', run_id: 'run' })).rule).toContain('run_budget');
    expect((await moved.ask({ tool: 'read', agent: 'rogue' })).decision).toBe('deny');
    expect(await moved.pending()).toMatchObject([{ action_id: 'waiting', args: { to: 'a\0b' } }]);
    expect((await moved.consume(await moved.approve('waiting'))).permit).toBe('execute');
    expect((await moved.ask({ tool: 'send', agent: 'trusted', mode: 'async' })).decision).toBe('allow');
    expect((await run('receipts verify --checkpoint old.json')).stdout).toMatch(
      /^OK .*\nNOTE {2}retention pruned chain 1/,
    );

    const elsewhere = { DATABASE_URL: await newPostgresDatabase() };
    expect(await run('migrate state.db', elsewhere)).toMatchObject(refusal('has moved to PostgreSQL'));
    writeFileSync(gate.configPath, oldConfig);
    const served = await onFile('serve');
    expect(served).toMatchObject(refusal('has moved to PostgreSQL'));
    expect(served.stderr).not.toContain(PASSWORD);
  });

  test('refuses a file in use, another key, a backup and a database that is not empty, and changes nothing', async () => {
    const { gate, key, url, switchOver } = await gateToMove();
    const onFile = (words) => sallyport(words.split(' '), { cwd: gate.folder });
    const [early] = await Promise.all([onFile('migrate state.db'), onFile('backup copy.db')]);
    expect(early).toMatchObject(refusal('state.url_env'));
    const { run } = switchOver();
    expect(await run('migrate state.db')).toMatchObject(refusal('already using'));
    await gate.stop();

    const [foreign, used] = [await newPostgresDatabase(), await newPostgresDatabase()];
    await sql(foreign, 'CREATE SCHEMA sallyport; CREATE TABLE sallyport.customers (id int)');
    const store = await openStore({
      location: { url: used },
      masterKey: Buffer.from(key, 'hex'),
      role: 'server',
    });
    await store.transact((transaction) => transaction.put({ name: 'totals' }, 'pay', 1));
    await store.close();
    for (const [words, changes, cause] of [
      ['state.db', { SALLYPORT_MASTER_KEY: MASTER_KEY }, 'another master key'],
      ['state.db', { SALLYPORT_MASTER_KEY: '' }, 'state.db.key'],
      ['state.db', { DATABASE_URL: used }, 'is not empty'],
      ['state.db', { DATABASE_URL: foreign }, 'untouched'],
      ['copy.db', {}, 'is a backup'],
      ['sallyport.yaml', {}, 'not a SQLite database'],
      ['absent.db', {}, 'there is no store'],
    ])
      expect(await run(`migrate ${words}`, changes)).toMatchObject(refusal(cause));
    expect(await sql(url, "SELECT 1 FROM pg_tables WHERE tablename = 'receipts'")).toEqual([]);
    await (await openFile(gate.statePath, key)).close();
  });

  test('a command that opened the file before the move cannot write to it afterwards', async () => {
    const { gate, key, switchOver } = await gateToMove();
    await gate.stop();
    const store = await openFile(gate.statePath, key);
    expect((await switchOver().run('migrate state.db')).code).toBe(0);
    const written = store.transact((each) => each.appendReceipt({ decision: 'freeze', reason: 'late' }));
    await expect(written).rejects.toThrow('moved to PostgreSQL');
    await store.close();
  });

  test.each(['before', 'after'])(
    'a move that was cut off %s its commit can be finished, but not elsewhere',
    async (when) => {
      const { gate, key, url, switchOver } = await gateToMove();
      await gate.ask({ tool: 'read' });
      await gate.stop();
      const { run } = switchOver();
      await run('migrate state.db');
      new Database(gate.statePath).exec('UPDATE retirement SET is_confirmed = 0').close();
      if (when === 'before') await sql(url, 'DROP SCHEMA sallyport CASCADE');

      await expect(openFile(gate.statePath, key)).rejects.toThrow('was cut off');
      const elsewhere = { DATABASE_URL: await newPostgresDatabase() };
      expect(await run('migrate state.db', elsewhere)).toMatchObject(refusal('was cut off'));
      expect(await run('migrate state.db')).toMatchObject({
        code: 0,
        stdout: expect.stringContaining('1 receipt'),
      });
      await expect(openFile(gate.statePath, key)).rejects.toThrow('has moved');
    },
  );
});
