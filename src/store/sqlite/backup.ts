import { randomUUID } from 'node:crypto';
import { linkSync, renameSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import Database from 'better-sqlite3';
import { messageOf, SallyportError } from '../../wire/errors.js';
import { BACKUP_MARK, BACKUP_MARK_KEY, type Origin, originOf } from '../backup-mark.js';
import { syncPath } from '../paths.js';
import { newIdPrefix } from '../receipts/chain.js';
import { connect } from './connect.js';
import { ensurePrivateFile, removeDatabase } from './files.js';
import { seal } from './seal.js';
import { openSqliteReadOnly } from './sqlite-store.js';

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
export function renewIdPrefix(copy: Database.Database): void {
  copy.prepare('UPDATE identity SET receipt_id_prefix = ?').run(newIdPrefix());
}

export function checkStructure(copy: Database.Database): void {
  const verdict = copy.pragma('integrity_check(1)', { simple: true });
  if (verdict !== 'ok') throw new Error(String(verdict));
}
