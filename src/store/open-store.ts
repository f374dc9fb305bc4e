import { openSqliteStore } from './sqlite/sqlite-store.js';
import type { Role, Store } from './store.js';

/** A SQLite file, or a PostgreSQL database. The URL holds a password, so no message may quote it. */
export type StoreLocation = { path: string } | { url: string };

export interface StoreOptions {
  location: StoreLocation;
  masterKey: Uint8Array;
  role: Role;
  /** A clock to use in place of the database's own. */
  clock?: () => number;
}

/** The one place that knows which database is in use. It fails with `bad_setup`, and says what to do. */
export async function openStore({ location, masterKey, role, clock }: StoreOptions): Promise<Store> {
  if ('path' in location) return openSqliteStore(location.path, masterKey, role, clock ?? Date.now);
  // The driver is imported late, so that users of SQLite do not wait for it to load.
  const { openPostgresStore } = await import('./postgres/postgres-store.js');
  return openPostgresStore({ url: location.url, masterKey, role, clock });
}
