import { randomUUID } from 'node:crypto';
import {
  createReadStream,
  createWriteStream,
  existsSync,
  linkSync,
  renameSync,
  rmSync,
  statSync,
} from 'node:fs';
import { dirname, resolve } from 'node:path';
import { pipeline } from 'node:stream/promises';
import Database from 'better-sqlite3';
import { messageOf, SallyportError } from '../../wire/errors.js';
import { formatTime } from '../../wire/time.js';
import { BACKUP_MARK, BACKUP_MARK_KEY, type Origin, originOf } from '../backup-mark.js';
import { asSetupError, badSetup } from '../failures.js';
import { fingerprintOf } from '../keys.js';
import { realPathOf, syncPath } from '../paths.js';
import { newIdPrefix } from '../receipts/chain.js';
import type { Store } from '../store.js';
import { connect } from './connect.js';
import { ensurePrivateFile, LOG_SUFFIXES, removeDatabase, takeServerLock } from './files.js';
import { APPLICATION_ID, MIGRATIONS } from './migrations.js';
import { isSealed, isSealIntact, seal } from './seal.js';
import { openSqliteReadOnly, openSqliteStore } from './sqlite-store.js';

export interface Backup extends Origin {
  bytes: number;
}

/** Copies one committed state of the store. It only reads there, so a running gate never waits for it. */
export async function backUp(
  statePath: string,
  masterKey: Uint8Array,
  { file, overwrite }: { file: string; overwrite: boolean },
): Promise<Backup> {
  const draftPath = `${resolve(file)}.${randomUUID()}.partial`;
  const source = connect(statePath, masterKey, 'cli');
  try {
    ensurePrivateFile(draftPath);
    const takenAtMs = Date.now();
    source.reader.prepare('VACUUM INTO ?').run(draftPath);
    const copy = openSqliteReadOnly(draftPath, masterKey);
    // A copy of a backup is no newer than that backup.
    const marked = await copy.read((view) => view.get(BACKUP_MARK, BACKUP_MARK_KEY));
    const origin = marked ?? { ...(await originOf(copy)), takenAtMs };
    await copy.close();
    finish(draftPath, masterKey, origin);
    syncPath(draftPath);
    // A link never replaces a file, even one that has appeared meanwhile.
    (overwrite ? renameSync : linkSync)(draftPath, file);
    syncPath(dirname(draftPath));
    return { ...origin, bytes: statSync(file).size };
  } catch (cause) {
    throw new SallyportError('bad_setup', `no backup was written to ${file}: ${messageOf(cause)}`, { cause });
  } finally {
    source.close();
    removeDatabase(draftPath);
  }
}

function finish(path: string, masterKey: Uint8Array, origin: Origin): void {
  const copy = new Database(path, { fileMustExist: true });
  try {
    copy
      .prepare('INSERT OR REPLACE INTO records (shelf, key, value) VALUES (?, ?, ?)')
      .run(BACKUP_MARK.name, BACKUP_MARK_KEY, JSON.stringify(origin));
    renewIdPrefix(copy);
    seal(copy, masterKey);
    checkStructure(copy);
  } finally {
    copy.close();
  }
}

/** A copy numbers its next receipts as the store did, and must not give out the same ids for them. */
function renewIdPrefix(copy: Database.Database): void {
  copy.prepare('UPDATE identity SET receipt_id_prefix = ?').run(newIdPrefix());
}

function checkStructure(copy: Database.Database): void {
  const verdict = copy.pragma('integrity_check(1)', { simple: true });
  if (verdict !== 'ok') throw new Error(String(verdict));
}

/** Makes the restored store safe to serve from. `replaced` is absent if it is gone or will not open. */
type Recover<Result> = (restored: Store, replaced: Store | undefined) => Promise<Result>;

/** Restores into a draft under the server's lock, so that a failure or a crash leaves the store as it was. */
export async function restoreBackup<Result>(
  statePath: string,
  masterKey: Uint8Array,
  file: string,
  recover: Recover<Result>,
): Promise<{ result: Result; movedTo?: string }> {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) throw refusal(file, 'there is no such file');
  const path = realPathOf(statePath);
  const draftPath = `${path}.${randomUUID()}.partial`;
  const lock = takeServerLock(path, 'Stop it before you restore');
  try {
    await pipeline(createReadStream(file), createWriteStream(draftPath, { flags: 'wx', mode: 0o600 }));
    admit(draftPath, masterKey, file);
    const restored = openSqliteStore(draftPath, masterKey, 'server', Date.now);
    const replaced = openIfReadable(path, masterKey);
    const result = await recover(restored, replaced).finally(() =>
      Promise.all([restored.close(), replaced?.close()]),
    );
    return { result, movedTo: swapIn(draftPath, path) };
  } catch (error) {
    throw asSetupError(error, `${file} to restore ${statePath}`);
  } finally {
    removeDatabase(draftPath);
    lock.close();
  }
}

function admit(draftPath: string, masterKey: Uint8Array, file: string): void {
  const draft = new Database(draftPath, { fileMustExist: true });
  try {
    const problem = problemOf(draft, masterKey);
    if (problem) throw refusal(file, problem);
    draft.exec('DROP TABLE seal');
    renewIdPrefix(draft);
  } finally {
    draft.close();
  }
}

function problemOf(draft: Database.Database, masterKey: Uint8Array): string | undefined {
  const ask = (query: string): unknown => draft.prepare(query).pluck().get();
  try {
    if (ask('PRAGMA application_id') !== APPLICATION_ID) return 'it is not a Sallyport backup';
    if (Number(ask('PRAGMA user_version')) > MIGRATIONS.length)
      return 'it is from a newer release. Upgrade Sallyport';
    checkStructure(draft);
    if (ask('SELECT key_fingerprint FROM identity') !== fingerprintOf(masterKey))
      return 'it was made with another master key. Put that key in SALLYPORT_MASTER_KEY or in the key file';
    if (!isSealed(draft))
      return 'it is a store that `sallyport backup` did not write. Put it at `state.path`, with its -wal file if it has one, and run `sallyport restore --in-place`';
    return isSealIntact(draft, masterKey) ? undefined : 'it is damaged, or was changed after it was written';
  } catch (error) {
    const isNotSqlite = error instanceof Database.SqliteError && error.code === 'SQLITE_NOTADB';
    return isNotSqlite ? 'it is not a Sallyport backup' : `it is damaged (${messageOf(error)})`;
  }
}

function openIfReadable(path: string, masterKey: Uint8Array): Store | undefined {
  try {
    return openSqliteReadOnly(path, masterKey);
  } catch {
    return undefined;
  }
}

/**
 * The old files are hard-linked aside before the rename, so that a server never finds `path` missing and starts an
 * empty store. The draft leaves WAL mode, so that `refuseStrayLog` notices the old log after a crash.
 */
function swapIn(draftPath: string, path: string): string | undefined {
  new Database(draftPath).exec('PRAGMA journal_mode = DELETE').close();
  syncPath(draftPath);
  const asidePath = `${path}.replaced-${formatTime(Date.now()).replace(/[-:]/g, '')}-${randomUUID().slice(0, 4)}`;
  const present = ['', ...LOG_SUFFIXES].filter((suffix) => existsSync(path + suffix));
  for (const suffix of present) linkSync(path + suffix, asidePath + suffix);
  syncPath(dirname(path));
  renameSync(draftPath, path);
  for (const suffix of LOG_SUFFIXES) rmSync(path + suffix, { force: true });
  syncPath(dirname(path));
  return present.length > 0 ? asidePath : undefined;
}

function refusal(file: string, problem: string): SallyportError {
  return badSetup(`cannot restore ${file}: ${problem}\n  nothing was changed`);
}
