import { attachEngine, type Engine } from '../machines/engine.js';
import { type LoadedConfig, loadConfig } from '../policy/config/load.js';
import { readYaml } from '../policy/yaml/read-yaml.js';
import { visible } from '../wire/visible.js';
import { writeJson } from '../wire/write-json.js';
import { openCliStore, storeNameOf } from './open-cli-store.js';
import { warn } from './print.js';

/** The top-level `state` key, with the indented, blank and comment lines below it. */
const STATE_SECTION = /^["']?state["']? *:.*(?:[\r\n]+[ \t#].*)*/m;
/** `keep_arguments` must cover the approval window, and the default one may be longer than the gate's. */
const SHORTEST_WINDOW = '\ntimeouts: {operator_approval: 1s}';

/** The config, or only its `state` when the rest has an error: a half-edited policy must not stop a freeze. */
export function locateStore(path: string | undefined): LoadedConfig {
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

/** Runs `use` on the gate's store, whether or not the gate is running. */
export async function withStoreEngine<Result>(
  loaded: LoadedConfig,
  use: (engine: Engine) => Promise<Result>,
): Promise<Result> {
  const engine = attachEngine({ config: loaded.config, ...(await openCliStore(loaded)) });
  return use(engine).finally(engine.close);
}
