import Database from 'better-sqlite3';
import { BACKUP_MARK } from '../backup-mark.js';
import { badSetup } from '../failures.js';
import type { Contents, Row, RowCounts } from '../store.js';
import { admitKey, WRITER_SETTINGS } from './connect.js';
import { refuseStrayLog, takeServerLock } from './files.js';
import { retire, retiredError, retirementOf, versionOfFile } from './identify.js';

/** A store that nobody else can write to, for as long as it is being moved. */
export interface Departure extends Contents {
  /** An earlier move retired the file, and may or may not have committed. */
  wasCutOff: boolean;
  counts(): RowCounts;
  /** Durably marks the file as moved. Call it before the destination commits, so that the two are never both in use. */
  retire(): void;
  confirm(): void;
}

export async function withDeparture<Result>(
  path: string,
  masterKey: Uint8Array,
  destination: string,
  move: (departure: Departure) => Promise<Result>,
): Promise<Result> {
  refuseStrayLog(path);
  const version = versionOfFile(path, { mayBeRetired: true });
  if (version === 0) throw badSetup(`there is no store at ${path}`);
  const lock = takeServerLock(path, 'Stop it before you migrate');
  let database: Database.Database | undefined;
  try {
    database = new Database(path, { fileMustExist: true });
    return await move(departureOf(database, path, masterKey, destination));
  } finally {
    database?.close();
    lock.close();
  }
}

function departureOf(
  database: Database.Database,
  path: string,
  masterKey: Uint8Array,
  destination: string,
): Departure {
  const receiptIdPrefix = admitKey(database, path, masterKey);
  const earlier = retirementOf(database);
  if (earlier && (earlier.isConfirmed || earlier.destination !== destination))
    throw retiredError(path, earlier);
  if (database.prepare('SELECT 1 FROM records WHERE shelf = ?').get(BACKUP_MARK.name)) {
    const help =
      'Put it in place with `sallyport restore`, under a config with `state.path`, and move that store';
    throw badSetup(`${path} is a backup, whose permits may have been spent since. ${help}`);
  }
  // The write lock keeps out the command line, whose freeze would otherwise be left behind.
  database.exec(`${WRITER_SETTINGS} BEGIN IMMEDIATE`);

  const count = (table: string): number =>
    Number(database.prepare(`SELECT count(*) FROM ${table}`).pluck().get());
  return {
    receiptIdPrefix,
    wasCutOff: earlier !== undefined,
    rowsOf: (table) => database.prepare<[], Row>(`SELECT * FROM ${table}`).iterate(),
    counts: () => ({
      actions: count('actions'),
      records: count('records'),
      counters: count('counters'),
      receipts: count('receipts'),
    }),
    retire() {
      retire(database, { destination, isConfirmed: false });
      database.exec('COMMIT');
    },
    confirm: database.transaction(() => retire(database, { destination, isConfirmed: true })),
  };
}
