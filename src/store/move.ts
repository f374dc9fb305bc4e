import { messageOf, SallyportError } from '../wire/errors.js';
import { asSetupError, badSetup } from './failures.js';
import { copyIn } from './postgres/arrival.js';
import { nameOfDatabase, type Sql, withSession } from './postgres/connections.js';
import { beginMigration } from './postgres/identify.js';
import { type Departure, withDeparture } from './sqlite/departure.js';
import type { RowCounts } from './store.js';

/** The time-out is far longer than a gate's, because a move may copy millions of rows. */
const PATIENCE_MS = 120_000;

/** Moves the SQLite store at `path` into the empty database at `url`. At no moment can both be served from. */
export async function moveToPostgres(path: string, url: string, masterKey: Uint8Array): Promise<RowCounts> {
  const name = nameOfDatabase(url);
  return withDeparture(path, masterKey, name, (departure) =>
    withSession({ url, patienceMs: PATIENCE_MS }, (sql) => move(departure, sql, name, masterKey)),
  ).catch((error: unknown) => {
    throw asSetupError(error, `the store ${path}`);
  });
}

async function move(departure: Departure, sql: Sql, name: string, masterKey: Uint8Array): Promise<RowCounts> {
  const counts = departure.counts();
  // A server that starts meanwhile waits for this transaction, and so never finds half a store.
  const present = await beginMigration(sql, name, masterKey);
  if (!present) {
    await copyIn(sql, departure, counts).catch(explain('nothing was moved'));
  } else if (!departure.wasCutOff || present.receiptIdPrefix !== departure.receiptIdPrefix) {
    throw badSetup(
      `${name} is not empty: it holds a Sallyport store, and was left untouched. Migrate into a new database, before any gate starts on it`,
    );
  }
  departure.retire();
  await sql('COMMIT').catch(explain('the move may not be complete: run `sallyport migrate` again'));
  departure.confirm();
  return counts;
}

function explain(effect: string): (cause: unknown) => never {
  return (cause) => {
    throw new SallyportError('bad_setup', `${messageOf(cause)}\n  ${effect}`, { cause });
  };
}
