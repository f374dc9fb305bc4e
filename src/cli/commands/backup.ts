import { statSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Command } from 'commander';
import { isFileOfGate, locateStore } from '../../operator/store.js';
import type { LoadedConfig } from '../../policy/config/load.js';
import { keyPathOf, loadMasterKey } from '../../store/keys.js';
import { backUp } from '../../store/sqlite/backup.js';
import { SallyportError } from '../../wire/errors.js';
import { formatTime } from '../../wire/time.js';
import { visible } from '../../wire/visible.js';
import { print, printJson, warn } from '../print.js';
import { type StoreOptions, storeCommand } from '../store-command.js';

interface Options extends StoreOptions {
  overwrite?: boolean;
}

export function backupCommand(): Command {
  return storeCommand('backup', 'write a checked copy of the store, whether or not the gate is running')
    .argument('<file>', 'where to write it; only its owner can read it')
    .option('--overwrite', 'replace the file if it exists')
    .action(backup);
}

async function backup(file: string, { config, json, overwrite = false }: Options): Promise<void> {
  const loaded = locateStore(config, warn);
  const { path, url_env } = loaded.config.state;
  if (url_env !== undefined) {
    const help = `use \`pg_dump --format=custom --file=FILE "$${url_env}"\`, and keep SALLYPORT_MASTER_KEY apart from it`;
    throw new SallyportError(
      'bad_setup',
      `\`backup\` copies a SQLite store, and this one is in PostgreSQL\n  ${help}`,
    );
  }
  const problem = problemWith(file, overwrite, loaded);
  if (problem) throw new SallyportError('bad_input', `cannot write the backup ${file}: ${problem}`);
  const masterKey = loadMasterKey(path, loaded.env, { create: false });
  const { takenAtMs, heads, bytes } = await backUp(path, masterKey, { file, overwrite });
  const taken_at = formatTime(takenAtMs);
  if (json) return printJson({ file, bytes, taken_at, heads, includes_key: false });
  const key = loaded.env.SALLYPORT_MASTER_KEY ? 'SALLYPORT_MASTER_KEY' : keyPathOf(path);
  print(visible(`Wrote and checked ${file} (${(bytes / 1e6).toFixed(1)} MB): the store as of ${taken_at}.`));
  print(
    visible(`The master key is not in it, and a restore needs it. Keep a copy of ${key} somewhere else.`),
  );
}

function problemWith(file: string, overwrite: boolean, loaded: LoadedConfig): string | undefined {
  const absent = { throwIfNoEntry: false };
  if (file === '' || file === '-') return 'name a file';
  if (!statSync(dirname(file), absent)?.isDirectory()) return `there is no folder ${dirname(file)}`;
  const stats = statSync(file, absent);
  if (stats && !stats.isFile()) return 'it is not a regular file';
  if (isFileOfGate(file, loaded)) return "it is one of the gate's own files";
  return stats && !overwrite ? 'it exists. Choose another name, or pass --overwrite' : undefined;
}
