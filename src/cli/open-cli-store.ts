import type { Setup } from '../policy/config/load.js';
import { storeLocationOf } from '../policy/config/settings.js';
import { loadMasterKey } from '../store/keys.js';
import { openStore } from '../store/open-store.js';
import type { Survey } from '../store/postgres/survey.js';
import type { Store } from '../store/store.js';

export interface CliStore {
  store: Store;
  masterKey: Uint8Array;
}

/** The server's store, whether or not it is running. It never makes or migrates a store or a key. */
export async function openCliStore(setup: Setup): Promise<CliStore> {
  const masterKey = existingMasterKey(setup);
  return { store: await openStore({ location: storeLocationOf(setup), masterKey, role: 'cli' }), masterKey };
}

export function existingMasterKey(setup: Setup): Uint8Array {
  // With PostgreSQL the key is in the environment, and `storeLocationOf` says so where it is not.
  if (!setup.env.SALLYPORT_MASTER_KEY) storeLocationOf(setup);
  return loadMasterKey(setup.config.state.path, setup.env, { create: false });
}

/** What is in the PostgreSQL database that the config names, if it names one. */
export async function surveyDatabase(setup: Setup): Promise<Survey | undefined> {
  const location = storeLocationOf(setup);
  if ('path' in location) return undefined;
  const { survey } = await import('../store/postgres/survey.js');
  return survey(location.url, existingMasterKey(setup));
}

/** For messages. A URL holds a password, so its variable stands for it. */
export function storeNameOf({ config: { state } }: Setup): string {
  return state.url_env === undefined ? state.path : `at ${state.url_env}`;
}
