import { readdirSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import Database from 'better-sqlite3';
import { describe, expect, onTestFinished, test } from 'vitest';
import { verifyChains } from '../../src/store/receipts/chain.js';
import { connect } from '../../src/store/sqlite/connect.js';
import { storeOver } from '../../src/store/sqlite/sqlite-store.js';
import { TABLES } from '../../src/store/store.js';
import { storeContract } from './contract.js';
import { action, commit, FACTS, masterKey, NOTES, newPath, open, receiptsOf } from './samples.js';

const UNAVAILABLE = { code: 'unavailable' };

describe('the store contract', () =>
  storeContract(async () => {
    const path = newPath();
    return (options) => open(path, options);
  }));

function openWithWriter() {
  const connections = connect(newPath(), masterKey, 'server');
  const store = storeOver(connections, masterKey, 'server', Date.now);
  onTestFinished(() => store.close());
  return { store, writer: connections.writer };
}

function otherConnection(path: string) {
  const database = new Database(path);
  onTestFinished(() => void database.close());
  return database;
}

test('commits go to a write-ahead log and are synced in full', () => {
  const { writer } = openWithWriter();
  expect(writer.pragma('journal_mode', { simple: true })).toBe('wal');
  expect(writer.pragma('synchronous', { simple: true })).toBe(2);
});

test('a move to PostgreSQL knows of every table', () => {
  const { writer } = openWithWriter();
  const tables = writer.prepare("SELECT name FROM sqlite_schema WHERE type = 'table'").pluck().all();
  expect(new Set(tables)).toEqual(new Set(['identity', ...TABLES]));
});

test('every file of the store is for its owner alone', async () => {
  const folder = join(dirname(newPath()), 'not', 'yet', 'made');
  await commit(await open(join(folder, 'state.db')), (transaction) => transaction.put(NOTES, 'a', 1));
  const modes = readdirSync(folder).map((name) => [name, statSync(join(folder, name)).mode & 0o777]);
  expect(modes).toEqual(['', '-shm', '-wal', '.lock'].map((suffix) => [`state.db${suffix}`, 0o600]));
});

test('the work of one tick shares a commit, and no read sees it sooner', async () => {
  const store = await open(newPath());
  const sizes = [];
  store.watchCommits(({ size }) => sizes.push(size));
  const first = store.transact((transaction) => transaction.put(NOTES, 'a', 1));
  const second = store.transact((transaction) => transaction.appendReceipt(FACTS));
  expect([await store.read((view) => view.list(NOTES)), await receiptsOf(store)]).toEqual([[], []]);
  await Promise.all([first, second]);
  expect(sizes).toEqual([2]);
  expect(await store.read((view) => view.list(NOTES))).toEqual([['a', 1]]);
});

test('a record that every command of a batch changes is written once', async () => {
  const { store, writer } = openWithWriter();
  const changes = writer.prepare('SELECT total_changes()').pluck();
  const before = changes.get();
  const add = () =>
    commit(store, (each) => each.put(NOTES, 'total', Number(each.get(NOTES, 'total') ?? 0) + 1));
  await Promise.all(Array.from({ length: 50 }, add));
  expect([await store.read((view) => view.get(NOTES, 'total')), changes.get() - before]).toEqual([50, 1]);
});

test('a read sees one snapshot while another writer commits', async () => {
  const path = newPath();
  const store = await open(path);
  await commit(store, (transaction) => transaction.put(NOTES, 'a', 1));
  const seen = await store.read((view) => {
    const before = view.get(NOTES, 'a');
    otherConnection(path).exec(`UPDATE records SET value = '2'`);
    return [before, view.get(NOTES, 'a')];
  });
  expect([...seen, await store.read((view) => view.get(NOTES, 'a'))]).toEqual([1, 1, 2]);
});

test('a full disk fails the whole batch, and the next one passes', async () => {
  const { store, writer } = openWithWriter();
  writer.pragma('max_page_count = 20');
  const batch = [
    commit(store, (transaction) => transaction.appendReceipt(FACTS)),
    commit(store, (transaction) => transaction.put(NOTES, 'huge', 'x'.repeat(200_000))),
    commit(store, (transaction) => transaction.put(NOTES, 'b', 1)),
  ];
  expect(await Promise.allSettled(batch)).toMatchObject(Array(3).fill({ reason: UNAVAILABLE }));

  await commit(store, (transaction) => transaction.appendReceipt(FACTS));
  expect(await store.read((view) => view.list(NOTES))).toEqual([]);
  expect(await verifyChains(store.receipts(), masterKey)).toMatchObject({ count: 1, faults: [] });
});

test('a locked database is waited for once a batch, still reads, and recovers', async () => {
  const path = newPath();
  const store = await open(path);
  const holder = otherConnection(path).exec('BEGIN IMMEDIATE');
  const write = () => commit(store, (transaction) => transaction.put(NOTES, 'a', 1));
  const errors = await Promise.all(Array.from({ length: 50 }, () => write().catch((error) => error)));
  expect(errors[0]).toMatchObject({ ...UNAVAILABLE, message: expect.stringContaining('locked') });
  expect(new Set(errors).size).toBe(1);
  expect([await store.read((view) => view.list(NOTES)), await store.prune(10)]).toEqual([[], 0]);

  holder.exec('ROLLBACK');
  await new Promise(setImmediate);
  await write();
  expect(await store.read((view) => view.get(NOTES, 'a'))).toBe(1);
});

test.each([
  `'{"binding":'`,
  `'null'`,
  `'{}'`,
  `json_set(body, '$.history', 3)`,
  `json_set(body, '$.binding.expiresAtMs', 99999999999999)`,
  `json_set(body, '$.binding.actionId', 'other')`,
])('an action whose body became %s has nothing to restore, and can be closed', async (damage) => {
  const path = newPath();
  const store = await open(path);
  await commit(store, (transaction) => transaction.saveAction(action('a', 'allowed')));
  otherConnection(path).exec(`UPDATE actions SET body = ${damage}`);
  await commit(store, (transaction) => {
    const found = transaction.action('a');
    expect(found).toMatchObject({ binding: { actionId: 'a', tool: 'refund', bindingHash: '' }, history: [] });
    expect(transaction.overdueActionIds(10)).toEqual(['a']);
    if (found) transaction.saveAction({ ...found, state: 'denied' });
  });
  expect(await store.read((view) => view.overdueActionIds(10))).toEqual([]);
});

test('a damaged record fails the work that reads it, and only that', async () => {
  const path = newPath();
  const store = await open(path);
  await commit(store, (transaction) => transaction.put(NOTES, 'a', 1));
  otherConnection(path).exec(`UPDATE records SET value = '{secret'`);
  const neighbour = commit(store, (transaction) => transaction.put(NOTES, 'b', 2));
  await expect(commit(store, (transaction) => transaction.get(NOTES, 'a'))).rejects.toMatchObject({
    ...UNAVAILABLE,
    message: 'the store is unavailable: a record of `notes` is damaged',
  });
  await expect(neighbour).resolves.toBeUndefined();
});

test('a refusal that rests on the work before it is not given when that work is lost', async () => {
  const { store, writer } = openWithWriter();
  writer.pragma('max_page_count = 20');
  const takeOnce = (transaction) => {
    if (transaction.get(NOTES, 'taken')) throw new Error('already taken');
    transaction.put(NOTES, 'taken', 1);
  };
  const fillDisk = (transaction) => transaction.put(NOTES, 'huge', 'x'.repeat(200_000));
  const outcomes = await Promise.allSettled(
    [takeOnce, takeOnce, fillDisk].map((work) => commit(store, work)),
  );
  expect(outcomes).toMatchObject(Array(3).fill({ reason: UNAVAILABLE }));
  await commit(store, takeOnce);
});
