import { attachEngine } from '../machines/engine.js';
import { lossSince, type Recovery, salvageOf } from '../machines/upkeep/recover.js';
import { openExistingStore, surveyDatabase } from '../operator/store.js';
import type { LoadedConfig } from '../policy/config/load.js';
import { storeLocationOf } from '../policy/config/settings.js';
import { BACKUP_MARK, BACKUP_MARK_KEY, originOf } from '../store/backup-mark.js';
import { hasMasterKey, keyPathOf, loadMasterKey } from '../store/keys.js';
import { openStore } from '../store/open-store.js';
import { restoreBackup } from '../store/sqlite/backup.js';
import type { Store } from '../store/store.js';
import { messageOf, SallyportError } from '../wire/errors.js';
import { visible } from '../wire/visible.js';
import { formatCount } from '../wire/words.js';

type Warn = (warning: string) => void;

export interface Restored extends Recovery {
  /** Whether all that the replaced store spent and stopped in the lost window was taken over. */
  carried_over: boolean;
  replaced_store?: string;
}

export async function restoreFile(loaded: LoadedConfig, file: string, warn: Warn): Promise<Restored> {
  const { path, url_env } = loaded.config.state;
  if (url_env !== undefined) {
    const help =
      'stop every replica, load a dump into an empty database with `pg_restore`, and run `sallyport restore --in-place`';
    throw new SallyportError(
      'bad_setup',
      `\`restore <file>\` replaces a SQLite store, and this one is in PostgreSQL\n  ${help}`,
    );
  }
  if (!hasMasterKey(path, loaded.env)) {
    const help = `set SALLYPORT_MASTER_KEY, or put the key file at ${keyPathOf(path)}`;
    throw new SallyportError('bad_setup', `a backup does not hold its master key\n  ${help}`);
  }
  const masterKey = loadMasterKey(path, loaded.env, { create: false });
  const { result, movedTo } = await restoreBackup(path, masterKey, file, (restored, replaced) =>
    recover(loaded, masterKey, restored, replaced && { store: replaced, warn }),
  );
  return { ...result, replaced_store: movedTo };
}

export async function restoreInPlace(loaded: LoadedConfig): Promise<Restored> {
  const serverCount = (await surveyDatabase(loaded))?.serverCount;
  if (serverCount)
    throw new SallyportError(
      'bad_setup',
      `the store is in use by ${formatCount(serverCount, 'server')}. Stop every replica before you restore`,
    );
  // The server's role locks other servers out, but would also make a new store, so first check that one exists.
  const { store: existing, masterKey } = await openExistingStore(loaded);
  await existing.close();
  const store = await openStore({ location: storeLocationOf(loaded), masterKey, role: 'server' });
  return recover(loaded, masterKey, store).finally(() => store.close());
}

/** Freezes the restored store, closes what was open in it, and takes over what the replaced store spent. */
async function recover(
  { config }: LoadedConfig,
  masterKey: Uint8Array,
  store: Store,
  replaced?: { store: Store; warn: Warn },
): Promise<Restored> {
  const engine = attachEngine({ config, store, masterKey });
  const origin =
    (await store.read((view) => view.get(BACKUP_MARK, BACKUP_MARK_KEY))) ?? (await originOf(store));
  const warnOfDamage = (error: unknown): undefined =>
    void replaced?.warn(`the replaced store could be read only in part: ${visible(messageOf(error))}`);
  const loss = replaced && (await lossSince(origin, replaced.store, masterKey).catch(warnOfDamage));
  const recovery = await engine.call('recover', { origin, loss });
  if (!replaced) return { ...recovery, carried_over: false };
  try {
    for await (const page of salvageOf(replaced.store)) await engine.call('salvage', page);
    return { ...recovery, carried_over: loss !== undefined };
  } catch (error) {
    warnOfDamage(error);
    return { ...recovery, carried_over: false };
  }
}
