import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import { checkStore } from '../../audit/chains.js';
import { existingMasterKey, openCliStore, storeNameOf } from '../../operator/store.js';
import { type LoadedConfig, loadConfig } from '../../policy/config/load.js';
import { storeLocationOf } from '../../policy/config/settings.js';
import { keyPathOf } from '../../store/keys.js';
import { moveToPostgres } from '../../store/move.js';
import { SallyportError } from '../../wire/errors.js';
import { visible } from '../../wire/visible.js';
import { formatCount } from '../../wire/words.js';
import { print, printJson } from '../print.js';
import { type StoreOptions, storeCommand } from '../store-command.js';

export function migrateCommand(): Command {
  return storeCommand(
    'migrate',
    'move a SQLite store into the empty PostgreSQL database that the config names',
  )
    .argument('<file>', 'the store, such as state.db; its gate must be stopped, and cannot use it afterwards')
    .action(migrate);
}

async function migrate(file: string, { config, json }: StoreOptions): Promise<void> {
  const loaded = loadConfig(config);
  const counts = await moveToPostgres(file, destinationOf(loaded, file), existingMasterKey(loaded));
  if (!json) {
    const moved = `${formatCount(counts.actions, 'action')}, ${formatCount(counts.receipts, 'receipt')} and ${formatCount(counts.records, 'other record')}`;
    print(visible(`Moved ${moved} to the store ${storeNameOf(loaded)}. ${file} is retired.`));
  }

  const cliStore = await openCliStore(loaded);
  const { heads, faults } = await checkStore(cliStore).finally(() => cliStore.store.close());
  if (faults.length > 0) process.exitCode = 1;
  if (json) return printJson({ ...counts, heads, faults });
  for (const { message } of faults) print(`FAIL  ${message}. The file has the same fault; the move stands.`);
  if (faults.length === 0) print('The receipts verify.');
  const leftovers = [file, keyPathOf(file)].filter(existsSync).join(' and ');
  print(
    visible(
      `Next: \`sallyport serve\`. Keep a copy of SALLYPORT_MASTER_KEY somewhere safe, and delete ${leftovers}.`,
    ),
  );
}

function destinationOf(loaded: LoadedConfig, file: string): string {
  if (loaded.config.state.url_env && !loaded.env.SALLYPORT_MASTER_KEY && existsSync(keyPathOf(file))) {
    const help = `set SALLYPORT_MASTER_KEY to the content of ${keyPathOf(file)}, here and on every replica`;
    throw new SallyportError(
      'bad_setup',
      `the store keeps its key, and PostgreSQL takes no key file\n  ${help}`,
    );
  }
  const location = storeLocationOf(loaded);
  if ('url' in location) return location.url;
  const help = 'stop the gate, and replace `state.path` with `state.url_env`';
  throw new SallyportError('bad_setup', `the config names no PostgreSQL database to move to\n  ${help}`);
}
