/** The store, and who can read the files that the gate's promises rest on. */
import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { LoadedConfig } from '../../policy/config/load.js';
import { asSetupError } from '../../store/failures.js';
import { keyPathOf, loadMasterKey } from '../../store/keys.js';
import { openCliStore, storeNameOf, surveyDatabase } from '../open-cli-store.js';
import { commandLine } from '../shell-words.js';
import { type Finding, ok, orFine, warn } from './check.js';

const OTHERS_ACCESS = 0o077;
const OTHERS_WRITE = 0o002;

export function secretFilesOf({ path, config }: LoadedConfig): string[] {
  const { path: storePath, url_env } = config.state;
  // The file and the key that `migrate` leaves behind are still secrets.
  const storeFiles = [storePath, keyPathOf(storePath)].filter(
    (file) => url_env === undefined || existsSync(file),
  );
  return [join(dirname(path), '.env'), ...storeFiles];
}

export function checkModes(loaded: LoadedConfig): Finding[] {
  if (process.platform === 'win32') return [ok('not checked on Windows')];
  const has = (file: string, bits: number): boolean => existsSync(file) && (statSync(file).mode & bits) !== 0;
  const problems = secretFilesOf(loaded)
    .filter((file) => has(file, OTHERS_ACCESS))
    .map((file) => warn(`${file} is open to other users`, commandLine(['chmod', '600', file])));
  if (has(loaded.path, OTHERS_WRITE))
    problems.push(warn(`any user can edit ${loaded.path}`, commandLine(['chmod', 'o-w', loaded.path])));
  return orFine(problems, "tokens, key and store are their owner's alone");
}

export async function checkStore(loaded: LoadedConfig): Promise<Finding[]> {
  const { path } = loaded.config.state;
  const database = await surveyDatabase(loaded);
  const willBeMade = [ok(`the store ${storeNameOf(loaded)} will be made at the first start`)];
  if (database ? database.hasStore : existsSync(path)) {
    const { store } = await openCliStore(loaded);
    await store.close();
    return [ok(`the store ${storeNameOf(loaded)} opens with its key`)];
  }
  if (database) return willBeMade;
  if (loaded.env.SALLYPORT_MASTER_KEY) loadMasterKey(path, loaded.env, { create: false });
  try {
    accessSync(nearestExisting(path), constants.W_OK);
  } catch (error) {
    throw asSetupError(error, `the folder of ${path}`);
  }
  return willBeMade;
}

function nearestExisting(path: string): string {
  return existsSync(path) ? path : nearestExisting(dirname(path));
}
