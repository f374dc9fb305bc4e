import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { vi } from 'vitest';
import { openStore } from '../../src/store/open-store.js';
import type { Store } from '../../src/store/store.js';

export const MASTER_KEY = Buffer.alloc(32, 7);

/** All that the simulation knows of the database behind the store. */
export interface Database {
  open(clock: () => number): Promise<Store>;
  /** Until the returned function is called, each batch that holds a receipt fails at its commit. */
  failCommits(): Promise<() => Promise<void>>;
  remove(): void;
}

/** A deferred foreign key lets every statement succeed, and makes the database itself refuse the COMMIT. */
const FAIL_COMMITS = `
  CREATE TABLE fault (id INTEGER PRIMARY KEY, missing REFERENCES fault DEFERRABLE INITIALLY DEFERRED);
  CREATE TRIGGER fail_commit AFTER INSERT ON receipts BEGIN INSERT INTO fault (missing) VALUES (-1); END`;
const HEAL = 'DROP TRIGGER fail_commit; DROP TABLE fault';

export function sqliteDatabase(): Database {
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

  return {
    open: async (clock) => openStore({ path, masterKey: MASTER_KEY, role: 'server', clock }),
    async failCommits() {
      await execute(FAIL_COMMITS);
      return () => execute(HEAL);
    },
    remove: () => rmSync(folder, { recursive: true }),
  };
}
