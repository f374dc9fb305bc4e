import type { Command } from 'commander';
import { attachEngine } from '../../machines/engine.js';
import type { Recovery } from '../../machines/upkeep/recover.js';
import { lossSince } from '../../machines/upkeep/recover.js';
import { salvageOf } from '../../machines/upkeep/salvage.js';
import { locateStore, openCliStore, surveyDatabase } from '../../operator/store.js';
import type { LoadedConfig } from '../../policy/config/load.js';
import { storeLocationOf } from '../../policy/config/settings.js';
import { BACKUP_MARK, BACKUP_MARK_KEY, originOf } from '../../store/backup-mark.js';
import { hasMasterKey, keyPathOf, loadMasterKey } from '../../store/keys.js';
import { openStore } from '../../store/open-store.js';
import { restoreBackup } from '../../store/sqlite/restore.js';
import type { Store } from '../../store/store.js';
import { messageOf, SallyportError } from '../../wire/errors.js';
import { visible } from '../../wire/visible.js';
import { formatCount } from '../../wire/words.js';
import { print, printJson, warn } from '../print.js';
import { type StoreOptions, storeCommand } from '../store-command.js';

interface Options extends StoreOptions {
  inPlace?: boolean;
}

interface Outcome extends Recovery {
  /** Whether all that the replaced store spent and stopped in the lost window was taken over. */
  carried_over: boolean;
  replaced_store?: string;
}

export function restoreCommand(): Command {
  return storeCommand('restore', 'put a backup in the place of the store, frozen; the gate must be stopped')
    .argument('[file]', 'a file that `sallyport backup` wrote')
    .option(
      '--in-place',
      'freeze and close a store that was restored by other means, such as pg_restore or a disk snapshot',
    )
    .action(restore);
}

async function restore(file: string | undefined, { config, json, inPlace = false }: Options): Promise<void> {
  if (inPlace === (file !== undefined))
    throw new SallyportError('bad_input', 'name a backup file or pass --in-place, and not both');
  const loaded = locateStore(config, warn);
  const outcome = await (file === undefined ? restoreInPlace(loaded) : restoreFile(loaded, file));
  if (json) printJson(outcome);
  else for (const line of describe(outcome)) print(visible(line));
}

async function restoreFile(loaded: LoadedConfig, file: string): Promise<Outcome> {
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
    recover(loaded, masterKey, restored, replaced),
  );
  return { ...result, replaced_store: movedTo };
}

async function restoreInPlace(loaded: LoadedConfig): Promise<Outcome> {
  const serverCount = (await surveyDatabase(loaded))?.serverCount;
  if (serverCount)
    throw new SallyportError(
      'bad_setup',
      `the store is in use by ${formatCount(serverCount, 'server')}. Stop every replica before you restore`,
    );
  // A server's role keeps a server out of a file, but would make a store where there is none.
  const { store: existing, masterKey } = await openCliStore(loaded);
  await existing.close();
  const store = await openStore({ location: storeLocationOf(loaded), masterKey, role: 'server' });
  return recover(loaded, masterKey, store).finally(() => store.close());
}

async function recover(
  { config }: LoadedConfig,
  masterKey: Uint8Array,
  store: Store,
  replaced?: Store,
): Promise<Outcome> {
  const engine = attachEngine({ config, store, masterKey });
  const origin =
    (await store.read((view) => view.get(BACKUP_MARK, BACKUP_MARK_KEY))) ?? (await originOf(store));
  const loss = replaced && (await lossSince(origin, replaced, masterKey).catch(warnOfDamage));
  const recovery = await engine.call('recover', { origin, loss });
  if (!replaced) return { ...recovery, carried_over: false };
  try {
    for await (const page of salvageOf(replaced)) await engine.call('salvage', page);
    return { ...recovery, carried_over: loss !== undefined };
  } catch (error) {
    warnOfDamage(error);
    return { ...recovery, carried_over: false };
  }
}

function warnOfDamage(error: unknown): undefined {
  warn(`the replaced store could be read only in part: ${visible(messageOf(error))}`);
}

function* describe(outcome: Outcome): Iterable<string> {
  yield `The gate is FROZEN: ${outcome.reason}.`;
  yield `Open permits and prompts expired: ${outcome.expired_actions}. Standing grants ended: ${outcome.ended_grants}.`;
  yield 'Remembered approvals and console sessions are gone, and every known run counts as having read untrusted text.';
  if (outcome.replaced_store) yield `The replaced store is kept as ${outcome.replaced_store}`;
  if (outcome.carried_over) {
    yield 'Taken over from it: consumed ids, daily totals, run budgets, containments and terminated runs.';
  } else {
    yield 'What happened in the lost window is not known. Before you unfreeze:';
    yield '  - stop agents that may retry a call from that window, since its id is free and it would run again';
    yield "  - allow for what was spent then, which today's caps and the runs' budgets do not count";
    yield '  - repeat any containment that was ordered then';
  }
  yield 'Next: `sallyport serve`, `sallyport receipts checkpoint`, and when you are ready `sallyport gate unfreeze`.';
}
