import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { describe, expect, test } from 'vitest';
import { sallyport } from '../harness/cli.js';
import { startGate } from '../harness/gate.js';
import { hasPostgres, newPostgresDatabase, sql } from '../harness/postgres.js';
import { FIVE, ledgerOf } from './ledger.js';

const DAY_MS = 86_400_000;

describe.each(hasPostgres ? ['SQLite', 'PostgreSQL'] : ['SQLite'])('on %s', (kind) => {
  async function setUp(state = '') {
    const url = kind === 'PostgreSQL' && (await newPostgresDatabase());
    const env = url ? { DATABASE_URL: url, SALLYPORT_MASTER_KEY: '7c'.repeat(32) } : {};
    const config = `state: {${url ? 'url_env: DATABASE_URL, keep_arguments: 4h, ' : ''}${state}}`;
    const gate = await startGate({ tools: '- name: read', config }, { env });
    return {
      gate,
      async list(...words) {
        const { stdout } = await sallyport(['receipts', 'list', '--json', ...words], {
          cwd: gate.folder,
          env,
        });
        return JSON.parse(stdout).map(({ action_id, decision }) => `${action_id} ${decision}`);
      },
      async query(text) {
        if (url) return sql(url, text.replaceAll('$.', 'sallyport.'));
        const database = new Database(gate.statePath);
        const statement = database.prepare(text.replaceAll('$.', ''));
        const rows = statement.reader ? statement.all() : statement.run();
        database.close();
        return rows;
      },
    };
  }

  test('--since misses nothing around a clock that was stepped, with or without its index', async () => {
    const { gate, list, query } = await setUp();
    const since = new Date(gate.now()).toISOString();
    const writeAt = async (offsetMs, id) => {
      await gate.advance(offsetMs);
      const facts = { decision: 'deny', reason: '', action_id: id };
      await gate.store.transact((transaction) => transaction.appendReceipt(facts));
      await gate.advance(-offsetMs);
    };
    for (const [id, offsetMs] of Object.entries({
      ahead: DAY_MS,
      old: -DAY_MS,
      edge: 0,
      back: -1000,
      last: 1000,
    }))
      await writeAt(offsetMs, id);
    const wanted = ['last deny', 'edge deny', 'ahead deny'];
    expect(await list('--since', since)).toEqual(wanted);

    await query('DROP INDEX $.dated_receipts');
    expect(await list('--since', since)).toEqual(wanted);
    if (kind === 'SQLite') return;
    await gate.restart();
    expect(await query("SELECT 1 FROM pg_indexes WHERE indexname = 'dated_receipts'")).toHaveLength(1);
  });

  test('--action gives every receipt of an id, also once its action is gone or the id is used again', async () => {
    const { gate, list, query } = await setUp('retention: 1d');
    await gate.complete(await gate.consume(await gate.ask({ tool: 'read', action_id: 'a' })));
    await gate.ask({ tool: 'unlisted', action_id: 'ab' });
    const first = ['a outcome', 'a consume', 'a policy_approve'];
    expect(await list('--action', 'a')).toEqual(first);

    await query("DELETE FROM $.actions WHERE action_id = 'a'");
    expect(await list('--action', 'a')).toEqual(first);
    await gate.advance(DAY_MS + 1000);
    await gate.ask({ tool: 'unlisted', action_id: 'a' });
    expect(await list('--action', 'a')).toEqual(['a deny', ...first]);
  });
});

test("--out spares the gate's files in any letter case, even those that do not exist yet", async () => {
  const { cwd, run } = await ledgerOf(FIVE);
  const before = readFileSync(join(cwd, 'state.db'));
  for (const name of ['STATE.DB', 'State.db-Journal', '.ENV'])
    expect((await run(`export --out ${name}`)).stderr).toContain("one of the gate's own files");
  expect((await sallyport(['backup', 'STATE.DB', '--overwrite'], { cwd })).stderr).toContain('own files');
  expect(readFileSync(join(cwd, 'state.db')).equals(before)).toBe(true);
  expect(existsSync(join(cwd, 'State.db-Journal'))).toBe(false);
});
