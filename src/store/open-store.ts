import { openSqliteScratch, openSqliteStore } from './sqlite/sqlite-store.js';
import type { Role, Store } from './store.js';

/** A SQLite file, or a PostgreSQL database. The URL holds a password, so no message may quote it. */
export type StoreLocation = { path: string } | { url: string };

export interface StoreOptions {
  location: StoreLocation;
  masterKey: Uint8Array;
  role: Role;
  /** In place of the database's own clock. */
  clock?: () => number;
}

/** The one place that knows which database is in use. It fails with `bad_setup`, and says what to do. */
export async function openStore({ location, masterKey, role, clock }: StoreOptions): Promise<Store> {
  if ('path' in location) return openSqliteStore(location.path, masterKey, role, clock ?? Date.now);
  // Only those who use the driver pay for loading it.
  const { openPostgresStore } = await import('./postgres/postgres-store.js');
  return openPostgresStore({ url: location.url, masterKey, role, clock });
}

/** An empty store that nobody else can open, and that is gone once it is closed. */
export function openScratchStore(masterKey: Uint8Array, clock: () => number): Store {
  return openSqliteScratch(masterKey, clock);
}
