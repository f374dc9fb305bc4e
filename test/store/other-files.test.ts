import { copyFileSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, test } from 'vitest';
import { loadMasterKey } from '../../src/store/keys.js';
import { APPLICATION_ID } from '../../src/store/sqlite/migrations.js';
import { newPath, open } from './samples.js';

const FOREIGN = 'CREATE TABLE approvals (id TEXT)';
const NEWER = `PRAGMA application_id = ${APPLICATION_ID}; PRAGMA user_version = 999`;
const WAL = 'PRAGMA journal_mode = WAL';

const closed = (sql: string) => (path: string) => new Database(path).exec(sql).close();

/** Everything is still in the log, as after a crash. */
const crashed = (sql: string) => (path: string) => {
  const live = new Database(newPath()).exec(`${WAL}; ${sql}`);
  for (const suffix of ['', '-wal', '-shm']) copyFileSync(live.name + suffix, path + suffix);
  live.close();
};

/** The `-shm` file is shared memory, which any reader rebuilds. */
function filesBeside(path: string) {
  const names = readdirSync(dirname(path)).filter((name) => !name.endsWith('-shm'));
  return names.map((name) => [name, readFileSync(join(dirname(path), name), 'hex')]);
}

test.each([
  ['a foreign database', closed(FOREIGN), /another program's database.*state\.path/],
  ['a foreign database in WAL mode', closed(`${WAL}; ${FOREIGN}`), /another program's database/],
  ['a crashed foreign database', crashed(FOREIGN), /another program's database/],
  ['a text file', (path: string) => writeFileSync(path, 'notes\n'.repeat(99)), /not a SQLite database/],
  ['a one-byte file', (path: string) => writeFileSync(path, '\n'), /not a SQLite database/],
  ['a newer store', closed(`${WAL}; ${NEWER}`), /newer release.*Upgrade/],
  ['a crashed newer store', crashed(NEWER), /newer release/],
])('%s is refused and left as it was, with nothing new beside it', async (_, make, message) => {
  const path = newPath();
  make(path);
  const before = filesBeside(path);
  const refusal = { code: 'bad_setup', message: expect.stringMatching(message) };
  expect(() => loadMasterKey(path, {}, { create: true })).toThrow(message);
  await expect(open(path)).rejects.toMatchObject(refusal);
  await expect(open(path, { role: 'cli' })).rejects.toMatchObject(refusal);
  expect(filesBeside(path)).toEqual(before);
});

test('an empty file becomes a private store', async () => {
  const path = newPath();
  writeFileSync(path, '', { mode: 0o644 });
  await open(path);
  expect(statSync(path).mode & 0o777).toBe(0o600);
});

test('the CLI leaves no file where there is no store', async () => {
  const path = newPath();
  await expect(open(path, { role: 'cli' })).rejects.toThrow(`there is no store at ${path}`);
  expect(filesBeside(path)).toEqual([]);
});

test('a path that cannot hold a store is named', async () => {
  const [folder, file] = [newPath(), newPath()];
  mkdirSync(folder);
  writeFileSync(file, '');
  for (const path of [folder, join(file, 'state.db')]) {
    await expect(open(path)).rejects.toMatchObject({
      code: 'bad_setup',
      message: expect.stringContaining(path),
    });
  }
});
