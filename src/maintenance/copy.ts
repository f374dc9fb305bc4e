/** Copies a SQLite store: into a backup file, or into PostgreSQL. */
import { existsSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { existingMasterKey, isFileOfGate } from '../operator/store.js';
import type { LoadedConfig } from '../policy/config/load.js';
import { storeLocationOf } from '../policy/config/settings.js';
import { keyPathOf, loadMasterKey } from '../store/keys.js';
import { moveToPostgres } from '../store/move.js';
import { backUp } from '../store/sqlite/backup.js';
import { SallyportError } from '../wire/errors.js';

export async function writeBackup(
  loaded: LoadedConfig,
  file: string,
  overwrite: boolean,
): ReturnType<typeof backUp> {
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
  return backUp(path, loadMasterKey(path, loaded.env, { create: false }), { file, overwrite });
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

export function migrateStore(loaded: LoadedConfig, file: string): ReturnType<typeof moveToPostgres> {
  return moveToPostgres(file, destinationOf(loaded, file), existingMasterKey(loaded));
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
