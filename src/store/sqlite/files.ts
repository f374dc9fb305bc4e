import {
  closeSync,
  existsSync,
  mkdirSync,
  openSync,
  readSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname } from 'node:path';
import Database from 'better-sqlite3';
import { badSetup } from '../failures.js';
import { realPathOf } from '../paths.js';

/** The wait is long enough that one of two servers started together gets the lock. */
const LOCK_WAIT_MS = 100;

export const LOG_SUFFIXES = ['-wal', '-shm', '-journal'];

/** The header's byte that is 2 in WAL mode, as every store is once it has been opened, and 1 in a backup. */
const WRITE_VERSION_AT = 18;

export function removeDatabase(path: string): void {
  for (const suffix of ['', '.lock', ...LOG_SUFFIXES]) rmSync(path + suffix, { force: true });
}

/**
 * Makes an empty file that only its owner can read; SQLite gives its journals the same mode. One that
 * exists is never opened, because closing it would drop every lock that this process holds on it.
 */
export function ensurePrivateFile(path: string): void {
  if (existsSync(path)) return;
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileSync(path, '', { flag: 'a', mode: 0o600 });
}

/** The lock is held until the connection closes or the process dies, so it is never stale. */
export function takeServerLock(
  storePath: string,
  advice = 'Stop it, or give this one its own `state.path`',
): Database.Database {
  const lockPath = `${realPathOf(storePath)}.lock`;
  ensurePrivateFile(lockPath);
  const lock = new Database(lockPath, { timeout: LOCK_WAIT_MS });
  try {
    return lock.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
  } catch (error) {
    lock.close();
    if (!isBusy(error)) throw error;
    throw badSetup(`another Sallyport server is already using ${storePath}. ${advice}`);
  }
}

export function isServed(storePath: string): boolean {
  const lockPath = `${realPathOf(storePath)}.lock`;
  if (!existsSync(lockPath)) return false;
  const lock = new Database(lockPath, { readonly: true, timeout: 0 });
  try {
    lock.pragma('user_version');
    return false;
  } catch (error) {
    if (isBusy(error)) return true;
    throw error;
  } finally {
    lock.close();
  }
}

export function isBusy(error: unknown): boolean {
  return error instanceof Database.SqliteError && error.code.startsWith('SQLITE_BUSY');
}

/** SQLite would replay the log of a crashed store into a backup that was copied over it, and ruin both. */
export function refuseStrayLog(statePath: string): void {
  const path = realPathOf(statePath);
  const hasLog = Boolean(statSync(`${path}-wal`, { throwIfNoEntry: false })?.size);
  // Closing a file drops this process's locks on it, so one that is being served is not opened.
  if (!hasLog || !statSync(path, { throwIfNoEntry: false })?.isFile() || isServed(path)) return;
  const version = Buffer.alloc(1);
  const descriptor = openSync(path, 'r');
  try {
    readSync(descriptor, version, 0, 1, WRITE_VERSION_AT);
  } finally {
    closeSync(descriptor);
  }
  if (version[0] !== 1) return;
  throw badSetup(
    `${path}-wal is the log of another store than the one now at ${path}. Both were left untouched. ` +
      'Move the -wal and -shm files away, then try again',
  );
}
