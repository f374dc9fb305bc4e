import { existsSync, realpathSync, statSync } from 'node:fs';
import Database from 'better-sqlite3';
import type { SallyportError } from '../../wire/errors.js';
import { asSetupError, badSetup } from '../failures.js';
import { APPLICATION_ID, MIGRATIONS } from './migrations.js';

const NOT_SQLITE = 'is not a SQLite database';

/** The version of the store at `path`, or 0 if none is made yet. Refuses any other file, and changes none. */
export function versionOfFile(path: string, { mayBeRetired = false } = {}): number {
  let database: Database.Database | undefined;
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) return 0;
    if (!stats.isFile()) throw foreign(path, 'is not a file');
    if (stats.size === 0) return 0;
    // SQLite takes a one-byte file for an empty one, and would overwrite it.
    if (stats.size === 1) throw foreign(path, NOT_SQLITE);
    // A writable connection would fold a leftover journal into the file, so it is used only if there is none.
    // A read-only connection would then leave an empty journal behind.
    const readonly = ['-wal', '-journal'].some((suffix) => existsSync(realpathSync(path) + suffix));
    database = new Database(path, { readonly, fileMustExist: true });
    const version = versionOf(database, path);
    const retirement = mayBeRetired ? undefined : retirementOf(database);
    if (retirement) throw retiredError(path, retirement);
    return version;
  } catch (error) {
    const isNotSqlite = error instanceof Database.SqliteError && error.code === 'SQLITE_NOTADB';
    throw isNotSqlite ? foreign(path, NOT_SQLITE) : asSetupError(error, `the store ${path}`);
  } finally {
    database?.close();
  }
}

export function versionOf(database: Database.Database, path: string): number {
  const { applicationId, version, objects } = database
    .prepare(
      `SELECT application_id AS applicationId, user_version AS version,
              (SELECT count(*) FROM sqlite_schema) AS objects
       FROM pragma_application_id, pragma_user_version`,
    )
    .get() as { applicationId: number; version: number; objects: number };
  if (applicationId === 0 && version === 0 && objects === 0) return 0;
  if (applicationId !== APPLICATION_ID) {
    throw foreign(path, "is another program's database (perhaps draftcat's), not a Sallyport store");
  }
  if (version <= MIGRATIONS.length) return version;
  throw badSetup(
    `${path} is from a newer release of Sallyport (store version ${version}; this release reads up to ` +
      `${MIGRATIONS.length}), and was left untouched. Upgrade Sallyport, or set \`state.path\` to a new file`,
  );
}

function foreign(path: string, what: string): SallyportError {
  return badSetup(
    `${path} ${what}, and was left untouched. Set \`state.path\` to a new file, such as ./sallyport.db`,
  );
}

interface Retirement {
  /** Host and database, and no password. */
  destination: string;
  /** Whether the destination is known to have committed the copy. */
  isConfirmed: boolean;
}

export function retirementOf(database: Database.Database): Retirement | undefined {
  if (!database.prepare("SELECT 1 FROM sqlite_schema WHERE name = 'retirement'").get()) return undefined;
  const row = database.prepare('SELECT destination, is_confirmed FROM retirement').raw().get();
  const [destination, isConfirmed] = row as [string, number];
  return { destination, isConfirmed: isConfirmed === 1 };
}

/** The trigger stops a command that opened the file earlier, since every change of state writes a receipt. */
export function retire(database: Database.Database, { destination, isConfirmed }: Retirement): void {
  database.exec(`
    CREATE TABLE IF NOT EXISTS retirement (destination TEXT NOT NULL, is_confirmed INTEGER NOT NULL) STRICT;
    CREATE TRIGGER IF NOT EXISTS retired BEFORE INSERT ON receipts
      BEGIN SELECT raise(ABORT, 'it has moved to PostgreSQL'); END;
    DELETE FROM retirement`);
  database.prepare('INSERT INTO retirement VALUES (?, ?)').run(destination, Number(isConfirmed));
}

export function retiredError(path: string, { destination, isConfirmed }: Retirement): SallyportError {
  return badSetup(
    isConfirmed
      ? `${path} has moved to PostgreSQL (${destination}), and would release the same permits again. Use that database, through \`state.url_env\``
      : `the move of ${path} to PostgreSQL (${destination}) was cut off. Run \`sallyport migrate\` again, with that database`,
  );
}
