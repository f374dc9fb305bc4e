/** Checks that the store opens, and that neither agents nor other users can read the gate's secrets. */
import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { compileDeniedPaths, isUnder } from '../guards/text/paths.js';
import { openExistingStore, storeNameOf, surveyDatabase } from '../operator/store.js';
import type { LoadedConfig } from '../policy/config/load.js';
import { keyOfRule, type ToolRule } from '../policy/config/tool-rule.js';
import { asSetupError } from '../store/failures.js';
import { keyPathOf, loadMasterKey } from '../store/keys.js';
import { realPathOf } from '../store/paths.js';
import { quoted } from '../wire/visible.js';
import { commandLine } from '../wire/words.js';
import { type Finding, ok, orFine, warn } from './finding.js';

const OTHERS_ACCESS = 0o077;
const OTHERS_WRITE = 0o002;

function secretFilesOf({ path, config }: LoadedConfig): string[] {
  const { path: storePath, url_env } = config.state;
  // After a move to PostgreSQL, the SQLite file and its key are secrets for as long as they exist.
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
    const { store } = await openExistingStore(loaded);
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

const HINT =
  "an agent that reads these could approve itself: move them, or add them to the rule's `path.deny`";

/** Warns of each `path` rule that lets an agent reach the tokens, the key or the store without a prompt. */
export function checkExposure(loaded: LoadedConfig): Finding[] {
  const problems = loaded.config.tool_gate.tools
    .filter((rule) => rule.risk !== 'high' && (!rule.require_approval || rule.allow_grants))
    .flatMap((rule) => {
      const files = secretFilesOf(loaded).filter((file) => admits(rule, file));
      return files.length > 0 ? warn(`${quoted(keyOfRule(rule))} may reach ${files.join(', ')}`, HINT) : [];
    });
  return orFine(problems, 'no `path` rule admits the tokens, the key or the store');
}

function admits({ args = {} }: ToolRule, file: string): boolean {
  return Object.values(args).some(({ path }) => {
    if (!path) return false;
    const denied = (path.deny ?? []).map(compileDeniedPaths);
    return (path.under ?? ['/'])
      .flatMap((root) => spellingsUnder(resolve(root), file))
      .some((spelling) => !denied.some((matches) => matches(spelling)));
  });
}

/** Lists the names that an agent could give `file` inside `root`. Either may lie behind a symbolic link. */
function spellingsUnder(root: string, file: string): string[] {
  const [realRoot, realFile] = [realPathOf(root), realPathOf(file)];
  return [
    ...(isUnder(file, root) ? [file] : []),
    ...(isUnder(realFile, realRoot) ? [join(root, realFile.slice(realRoot.length))] : []),
  ];
}
