/** How an operator's commands reach the store directly, without a running gate. */
import { dirname, join } from 'node:path';
import { foldPath } from '../guards/text/paths.js';
import { attachEngine, type Engine } from '../machines/engine.js';
import { type LoadedConfig, loadConfig, type Setup } from '../policy/config/load.js';
import { storeLocationOf } from '../policy/config/settings.js';
import { readYaml } from '../policy/yaml/read-yaml.js';
import { loadMasterKey } from '../store/keys.js';
import { openStore } from '../store/open-store.js';
import { realPathOf } from '../store/paths.js';
import type { Survey } from '../store/postgres/identify.js';
import type { Store } from '../store/store.js';
import { formatTime } from '../wire/time.js';
import { visible } from '../wire/visible.js';
import { writeJson } from '../wire/write-json.js';

export interface KeyedStore {
  store: Store;
  masterKey: Uint8Array;
}

/** Opens the gate's store, whether or not the gate is running. It never makes or migrates a store or a key. */
export async function openExistingStore(setup: Setup): Promise<KeyedStore> {
  const masterKey = existingMasterKey(setup);
  return { store: await openStore({ location: storeLocationOf(setup), masterKey, role: 'cli' }), masterKey };
}

/** Runs `use` on the gate's store, and closes the store afterwards. */
export async function withStore<Result>(
  setup: Setup,
  use: (opened: KeyedStore) => Promise<Result>,
): Promise<Result> {
  const opened = await openExistingStore(setup);
  return use(opened).finally(() => opened.store.close());
}

export function existingMasterKey(setup: Setup): Uint8Array {
  // PostgreSQL needs the key in the environment, and `storeLocationOf` throws the error that says so.
  if (!setup.env.SALLYPORT_MASTER_KEY) storeLocationOf(setup);
  return loadMasterKey(setup.config.state.path, setup.env, { create: false });
}

/** Says what is in the PostgreSQL database that the config names, if it names one. */
export async function surveyDatabase(setup: Setup): Promise<Survey | undefined> {
  const location = storeLocationOf(setup);
  if ('path' in location) return undefined;
  const { survey } = await import('../store/postgres/identify.js');
  return survey(location.url, existingMasterKey(setup));
}

/** Names the store in messages. A database's URL holds a password, so its variable stands for it. */
export function storeNameOf({ config: { state } }: Setup): string {
  return state.url_env === undefined ? state.path : `at ${state.url_env}`;
}

/** Matches the top-level `state` key, with the indented, blank and comment lines below it. */
const STATE_SECTION = /^["']?state["']? *:.*(?:[\r\n]+[ \t#].*)*/m;
/** `keep_arguments` must cover the approval window, so an excerpt of the config gets the shortest window. */
const SHORTEST_WINDOW = '\ntimeouts: {operator_approval: 1s}';

/** Loads the config, or only its `state` if the rest has an error: a half-edited policy must not stop a freeze. */
export function locateStore(path: string | undefined, warn: (warning: string) => void): LoadedConfig {
  try {
    return loadConfig(path);
  } catch {
    const loaded = loadConfig(path, stateOnly);
    const store = visible(storeNameOf(loaded));
    warn(`the config has errors (see \`sallyport validate\`); using the store ${store}`);
    return loaded;
  }
}

function stateOnly(text: string): string {
  const { value, problems } = readYaml(text);
  if (problems.length > 0) return (STATE_SECTION.exec(text)?.[0] ?? '') + SHORTEST_WINDOW;
  return value instanceof Map ? `state: ${writeJson(value.get('state') ?? null)}${SHORTEST_WINDOW}` : text;
}

/** Runs `use` with an engine on the gate's store, whether or not the gate is running. */
export async function withStoreEngine<Result>(
  loaded: LoadedConfig,
  use: (engine: Engine) => Promise<Result>,
): Promise<Result> {
  const engine = attachEngine({ config: loaded.config, ...(await openExistingStore(loaded)) });
  return use(engine).finally(engine.close);
}

/** An open approval as the store knows it, which is without its arguments. */
export interface StoredApproval {
  action_id: string;
  tool: string;
  agent: string;
  args_hash: string;
  asked_at: string;
  expires_at: string;
  state: 'waiting' | 'expired';
}

export function storedApprovals(setup: Setup): Promise<StoredApproval[]> {
  return withStore(setup, ({ store }) =>
    store.read((view) =>
      view
        .pendingActionIds()
        .flatMap((actionId) => view.action(actionId) ?? [])
        .map(({ binding, askedAtMs }) => ({
          action_id: binding.actionId,
          tool: binding.tool,
          agent: binding.agent,
          args_hash: binding.argsHash,
          asked_at: formatTime(askedAtMs),
          expires_at: formatTime(binding.expiresAtMs),
          state: view.nowMs < binding.expiresAtMs ? 'waiting' : 'expired',
        })),
    ),
  );
}

const STORE_SUFFIXES = ['', '-wal', '-shm', '-journal', '.key', '.lock'];

/** Letter case and Unicode form do not count here, because some file systems ignore them, as that of macOS does. */
export function isFileOfGate(file: string, { path, config }: LoadedConfig): boolean {
  const stores = [config.state.path, realPathOf(config.state.path)];
  const files = [
    path,
    join(dirname(path), '.env'),
    ...stores.flatMap((store) => STORE_SUFFIXES.map((end) => store + end)),
  ];
  const identityOf = (each: string): string => foldPath(realPathOf(each));
  return files.map(identityOf).includes(identityOf(file));
}
