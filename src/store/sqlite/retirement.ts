/** The mark on a file whose contents live on in PostgreSQL. Both together would release each permit twice. */

import type Database from 'better-sqlite3';
import type { SallyportError } from '../../wire/errors.js';
import { badSetup } from '../failures.js';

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
