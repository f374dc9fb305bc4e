import type { LoadedConfig } from '../policy/load-config.js';
import { loadMasterKey } from '../store/keys.js';
import { openStore } from '../store/open-store.js';
import type { Store } from '../store/store.js';

export interface CliStore {
  store: Store;
  masterKey: Uint8Array;
}

/** The server's store, whether or not it is running. It never makes or migrates a store or a key. */
export async function openCliStore({ config, env }: Pick<LoadedConfig, 'config' | 'env'>): Promise<CliStore> {
  const { path } = config.state;
  const masterKey = loadMasterKey(path, env, { create: false });
  return { store: await openStore({ location: { path }, masterKey, role: 'cli' }), masterKey };
}
