import { openSqliteScratch, openSqliteStore } from './sqlite/sqlite-store.js';
import type { Store } from './store.js';
import type { Role } from './writers.js';

export interface StoreOptions {
  path: string;
  masterKey: Uint8Array;
  role: Role;
  clock?: () => number;
}

/** The one place that knows which database is in use. It fails with `bad_setup`, and says what to do. */
export async function openStore({ path, masterKey, role, clock = Date.now }: StoreOptions): Promise<Store> {
  return openSqliteStore(path, masterKey, role, clock);
}

/** An empty store that nobody else can open, and that is gone once it is closed. */
export function openScratchStore(masterKey: Uint8Array, clock: () => number): Store {
  return openSqliteScratch(masterKey, clock);
}
