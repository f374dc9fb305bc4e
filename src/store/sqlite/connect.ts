import { chmodSync } from 'node:fs';
import Database from 'better-sqlite3';
import { noStoreAt } from '../failures.js';
import { fingerprintOf, keyRefusal } from '../keys.js';
import { newIdPrefix } from '../receipts/chain.js';
import type { Role } from '../store.js';
import { ensurePrivateFile, refuseStrayLog, takeServerLock } from './files.js';
import { versionOf, versionOfFile } from './identify.js';
import { APPLICATION_ID, MIGRATIONS } from './migrations.js';
import { isSealed, unseal } from './seal.js';

export interface Connections {
  writer: Database.Database;
  reader: Database.Database;
  receiptIdPrefix: string;
  close(): void;
}

export const WRITER_SETTINGS = `
  PRAGMA journal_mode = WAL;
  -- The library's default, NORMAL, can forget an acknowledged consume at a power cut.
  PRAGMA synchronous = FULL;
  -- On macOS a plain fsync stops at the drive's cache.
  PRAGMA fullfsync = ON;
  -- Else an erased record, such as a call's arguments, stays in the file until its space is reused.
  PRAGMA secure_delete = ON;
  -- Savepoints keep their undo pages here.
  PRAGMA temp_store = MEMORY;
  -- A commit may scan the whole cache, so 8 MB is faster than more. The system's cache holds the rest.
  PRAGMA cache_size = -8192;
  -- A checkpoint stalls the asks in flight. Rarer ones cost less in all, but each takes longer.
  PRAGMA wal_autocheckpoint = 3000;`;

/** Opens a store that is ours, current, and made with `masterKey`. A server first makes it so. */
export function connect(path: string, masterKey: Uint8Array, role: Role): Connections {
  const opened: Database.Database[] = [];
  const keep = (database: Database.Database): Database.Database => {
    opened.push(database);
    return database;
  };
  const close = (): void => {
    while (opened.length) opened.pop()?.close();
  };

  refuseStrayLog(path);
  const version = versionOfFile(path);
  if (role === 'cli') requireStore(path, version);
  try {
    if (role === 'server') {
      ensurePrivateFile(path);
      keep(takeServerLock(path));
      if (version === 0) chmodSync(path, 0o600);
    }
    const writer = keep(new Database(path, { fileMustExist: true })).exec(WRITER_SETTINGS);
    if (role === 'server' && isSealed(writer)) {
      admitKey(writer, path, masterKey);
      unseal(writer, masterKey, path);
    }
    if (role === 'server') migrate(writer, path, masterKey);
    const receiptIdPrefix = admitKey(writer, path, masterKey);
    return { writer, reader: keep(new Database(path, { readonly: true })), receiptIdPrefix, close };
  } catch (error) {
    close();
    throw error;
  }
}

/** One connection to a database with no name, which SQLite keeps in memory while it is small and never syncs. */
export function connectToScratch(masterKey: Uint8Array): Connections {
  const database = new Database('');
  migrate(database, 'scratch', masterKey);
  const receiptIdPrefix = admitKey(database, 'scratch', masterKey);
  return { writer: database, reader: database, receiptIdPrefix, close: () => database.close() };
}

/** For a file that must stay as it is, down to its log. */
export function connectReadOnly(path: string, masterKey: Uint8Array): Connections {
  refuseStrayLog(path);
  requireStore(path, versionOfFile(path));
  const database = new Database(path, { readonly: true });
  try {
    const receiptIdPrefix = admitKey(database, path, masterKey);
    return { writer: database, reader: database, receiptIdPrefix, close: () => database.close() };
  } catch (error) {
    database.close();
    throw error;
  }
}

/** Every released format has the same tables, so only a server needs to migrate one. */
function requireStore(path: string, version: number): void {
  if (version === 0) throw noStoreAt(path);
}

/** All steps or none, and none under the wrong key. */
function migrate(writer: Database.Database, path: string, masterKey: Uint8Array): void {
  const version = versionOf(writer, path);
  if (version === MIGRATIONS.length) return;
  const upgrade = writer.transaction(() => {
    for (const migration of MIGRATIONS.slice(version)) writer.exec(migration);
    if (version === 0) {
      writer.prepare('INSERT INTO identity VALUES (?, ?)').run(fingerprintOf(masterKey), newIdPrefix());
    }
    admitKey(writer, path, masterKey);
    writer.exec(`PRAGMA application_id = ${APPLICATION_ID}; PRAGMA user_version = ${MIGRATIONS.length}`);
  });
  upgrade.immediate();
}

/** The store's prefix for receipt ids, given only for the key that the store was made with. */
export function admitKey(database: Database.Database, path: string, masterKey: Uint8Array): string {
  const prefix = database
    .prepare<[string], string>('SELECT receipt_id_prefix FROM identity WHERE key_fingerprint = ?')
    .pluck()
    .get(fingerprintOf(masterKey));
  if (prefix === undefined) throw keyRefusal(path, 'it was made with another master key');
  return prefix;
}
