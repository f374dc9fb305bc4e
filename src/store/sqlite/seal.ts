import { createHmac } from 'node:crypto';
import type Database from 'better-sqlite3';
import { badSetup } from '../failures.js';
import { deriveKey } from '../keys.js';

/** Adds a keyed digest to a backup, because SQLite's own check would not notice a changed digit in a total. */
export function seal(database: Database.Database, masterKey: Uint8Array): void {
  database.exec('CREATE TABLE IF NOT EXISTS seal (digest TEXT NOT NULL) STRICT; DELETE FROM seal');
  database.prepare('INSERT INTO seal VALUES (?)').run(digestOf(database, masterKey));
}

export function isSealed(database: Database.Database): boolean {
  return database.prepare("SELECT 1 FROM sqlite_schema WHERE name = 'seal'").get() !== undefined;
}

/** Turns a backup into a store, unless it has changed since it was sealed. */
export function unseal(database: Database.Database, masterKey: Uint8Array, path: string): void {
  if (!isSealIntact(database, masterKey)) {
    throw badSetup(
      `${path} is a backup that is damaged, or was changed after it was written, even by a command such as ` +
        '`gate freeze`\n  run `sallyport restore` with a backup that is whole',
    );
  }
  database.exec('DROP TABLE seal');
}

export function isSealIntact(database: Database.Database, masterKey: Uint8Array): boolean {
  return database.prepare('SELECT digest FROM seal').pluck().get() === digestOf(database, masterKey);
}

/** The digest covers the rows and not the bytes, which change when the file is merely opened as a store. */
function digestOf(database: Database.Database, masterKey: Uint8Array): string {
  const digest = createHmac('sha256', deriveKey(masterKey, 'backups'));
  const tables = database
    .prepare<[], string>(
      "SELECT name FROM sqlite_schema WHERE type = 'table' AND name <> 'seal' ORDER BY name",
    )
    .pluck();
  for (const table of tables.all()) {
    digest.update(JSON.stringify(table));
    const rows = database.prepare(`SELECT * FROM "${table.replaceAll('"', '""')}" NOT INDEXED`).raw();
    for (const row of rows.iterate()) digest.update(JSON.stringify(row));
  }
  return digest.digest('hex');
}
