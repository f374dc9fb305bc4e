import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import Database from 'better-sqlite3';
import { SallyportError } from '../../wire/errors.js';
import { realPathOf } from '../paths.js';

/** Long enough that one of two servers started together wins. */
const LOCK_WAIT_MS = 100;

export const LOG_SUFFIXES = ['-wal', '-shm', '-journal'];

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

/** Held until the connection closes or the process dies, so it is never stale. */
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
    throw new SallyportError(
      'bad_setup',
      `another Sallyport server is already using ${storePath}. ${advice}`,
    );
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
