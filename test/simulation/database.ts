import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import Sqlite from 'better-sqlite3';
import pg from 'pg';
import { vi } from 'vitest';
import { openStore } from '../../src/store/open-store.js';
import type { Role, Store } from '../../src/store/store.js';
import { hasPostgres, newPostgresDatabase } from '../harness/postgres.js';

export const MASTER_KEY = Buffer.alloc(32, 7);

/** All that the simulation knows of the database behind the store. */
export interface Database {
  isShared: boolean;
  open(role: Role, clock: () => number): Promise<Store>;
  /** Until the returned function is called, each batch that holds a receipt fails at its commit. */
  failCommits(): Promise<() => Promise<void>>;
  remove(): void | Promise<void>;
}

/** A deferred foreign key lets every statement succeed, and makes the database itself refuse the COMMIT. */
const FAIL_COMMITS = `
  CREATE TABLE fault (id INTEGER PRIMARY KEY, missing REFERENCES fault DEFERRABLE INITIALLY DEFERRED);
  CREATE TRIGGER fail_commit AFTER INSERT ON receipts BEGIN INSERT INTO fault (missing) VALUES (-1); END`;
const HEAL = 'DROP TRIGGER fail_commit; DROP TABLE fault';

/**
 * A writer waits for SQLite's lock by blocking its thread, and here the holder shares that thread. So a writer
 * is held back while the other's batch is open, which is until the end of that turn of the event loop.
 */
function takingTurns() {
  let holder: { role: Role; done: Promise<void> } | undefined;
  return async <Result>(role: Role, write: () => Promise<Result>): Promise<Result> => {
    while (holder && holder.role !== role) await holder.done;
    const writing = write();
    const done = setImmediate().then(() => {
      if (holder?.done === done) holder = undefined;
    });
    holder = { role, done };
    return writing;
  };
}

function sqliteDatabase(): Database {
  const folder = mkdtempSync(join(tmpdir(), 'sallyport-simulation-'));
  const path = join(folder, 'state.db');

  // The sweeper may hold the write lock, and needs this thread to let go of it: so retry, never block.
  const execute = (sql: string): Promise<void> =>
    vi.waitFor(() => {
      const connection = new Sqlite(path, { timeout: 0 });
      try {
        connection.transaction(() => connection.exec(sql)).immediate();
      } finally {
        connection.close();
      }
    }, 10_000);

  const inTurn = takingTurns();
  return {
    isShared: false,
    async open(role, clock) {
      const store = await openStore({ location: { path }, masterKey: MASTER_KEY, role, clock });
      return {
        ...store,
        transact: (work) => inTurn(role, () => store.transact(work)),
        prune: (limit) => inTurn(role, () => store.prune(limit)),
      };
    },
    async failCommits() {
      await execute(FAIL_COMMITS);
      return () => execute(HEAL);
    },
    remove: () => rmSync(folder, { recursive: true }),
  };
}

/** A deferred trigger does the same here. A row switches it on, since changing a table would wait for its users. */
const POSTGRES_FAULT = `
  CREATE TABLE sallyport.fault ();
  CREATE FUNCTION sallyport.fail() RETURNS trigger LANGUAGE plpgsql AS
    $$ BEGIN IF EXISTS (SELECT FROM sallyport.fault) THEN RAISE 'commit refused'; END IF; RETURN NULL; END $$;
  CREATE CONSTRAINT TRIGGER fail_commit AFTER INSERT ON sallyport.receipts
    INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION sallyport.fail()`;

/** Histories take turns in one database, which is quicker to empty than to make. */
let postgresUrl: string | undefined;

async function postgresDatabase(): Promise<Database> {
  postgresUrl ??= await newPostgresDatabase();
  const url = postgresUrl;
  const options = { location: { url }, masterKey: MASTER_KEY };
  await (await openStore({ ...options, role: 'server' })).close();
  const admin = new pg.Client(url);
  await admin.connect();
  await admin.query(POSTGRES_FAULT);
  return {
    isShared: true,
    open: (role, clock) => openStore({ ...options, role, clock }),
    async failCommits() {
      await admin.query('INSERT INTO sallyport.fault DEFAULT VALUES');
      return async () => void (await admin.query('DELETE FROM sallyport.fault'));
    },
    async remove() {
      await admin.query('DROP SCHEMA sallyport CASCADE');
      await admin.end();
    },
  };
}

export const DATABASES: Record<string, () => Database | Promise<Database>> = {
  SQLite: sqliteDatabase,
  ...(hasPostgres && { PostgreSQL: postgresDatabase }),
};
