/** All that the benchmark knows of databases. A store is the `state` section and the variables that a gate needs. */
import { closeSync, copyFileSync, existsSync, fsyncSync, openSync, readFileSync, renameSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import pg from 'pg';
import { sha256 } from '../../dist/wire/hash.js';
import { startPostgres } from '../postgres.js';
import { newFolder } from './scratch.js';

/** Fixed, so that a cached store can be opened again. It guards nothing. */
const env = { SALLYPORT_MASTER_KEY: '5a'.repeat(32) };
/** A change in one of these outdates a cached store. */
const CACHE_INPUTS = ['../../dist/store/sqlite/migrations.js', 'sallyport.yaml', 'calls.js'];

export const sqlite = {
  async empty() {
    const path = join(newFolder(), 'state.db');
    return { state: { path }, env, count: async () => countIn(path) };
  },

  /** A copy of the cached store of this size. If there is none, `fill` makes it from an empty one. */
  async filled(size, fill) {
    const inputs = CACHE_INPUTS.map((name) => readFileSync(new URL(name, import.meta.url), 'utf8'));
    const cached = join(tmpdir(), `sallyport-speed-${size}-${sha256(inputs.join()).slice(-12)}.db`);
    if (!existsSync(cached)) {
      const made = await sqlite.empty();
      await fill(made);
      const database = new Database(made.state.path);
      database.pragma('wal_checkpoint(TRUNCATE)');
      database.close();
      renameSync(made.state.path, cached);
    }
    const copy = await sqlite.empty();
    copyFileSync(cached, copy.state.path);
    // Else the gate's first checkpoint would wait for the whole copy to reach the disk.
    const file = openSync(copy.state.path, 'r+');
    fsyncSync(file);
    closeSync(file);
    return copy;
  },
};

/** Gives `work` a store on a server of its own, so that no other trial pays for its vacuum or its checkpoint. */
export async function withPostgresStore(work) {
  const { url, remove } = await startPostgres();
  const state = { url_env: 'DATABASE_URL' };
  return work({ state, env: { ...env, DATABASE_URL: url }, count: () => countAt(url) }).finally(remove);
}

async function countAt(url) {
  const client = new pg.Client(url);
  await client.connect();
  const one = async (query) => (await client.query(query)).rows[0].value;
  const count = async (table) =>
    (await one(`SELECT to_regclass('${table}') AS value`))
      ? one(`SELECT count(*)::int AS value FROM ${table}`)
      : 0;
  const counts = { actions: await count('sallyport.actions'), receipts: await count('sallyport.receipts') };
  await client.end();
  return counts;
}

/** The rows themselves, and not the gate's own counters. */
function countIn(path) {
  if (!existsSync(path)) return { actions: 0, receipts: 0 };
  const database = new Database(path);
  const count = (table) => database.prepare(`SELECT count(*) FROM ${table}`).pluck().get();
  const counts = { actions: count('actions'), receipts: count('receipts') };
  database.close();
  return counts;
}
