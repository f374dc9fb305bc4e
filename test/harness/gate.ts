import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pino } from 'pino';
import { Agent } from 'undici';
import { onTestFinished, vi } from 'vitest';
import { type Engine, startEngine } from '../../src/machines/engine.js';
import { credentialsOf } from '../../src/policy/config/credentials.js';
import { loadConfig } from '../../src/policy/config/load.js';
import { settingsOf, storeLocationOf } from '../../src/policy/config/settings.js';
import { createServer } from '../../src/server/server.js';
import { deriveKey, loadMasterKey } from '../../src/store/keys.js';
import { openStore } from '../../src/store/open-store.js';
import type { Store } from '../../src/store/store.js';
import { gateClient } from './gate-client.js';

export const AGENT_TOKEN = 'agent-token-for-tests';
export const OPERATOR_TOKEN = 'operator-token-for-tests';
/** Fixed, so that no test meets midnight by chance. */
export const START_MS = Date.parse('2026-09-17T14:00:00Z');

/** YAML text, indented however suits the test. */
export interface GateSetup {
  /** The items of `tool_gate.tools`. */
  tools?: string;
  /** Further keys of `tool_gate`. */
  toolGate?: string;
  /** Top-level sections. Unless they have `operators`, there is one operator, `admin`. */
  config?: string;
}

export interface GateOptions {
  env?: Record<string, string>;
  /** Files to put beside the config, by name. */
  files?: Record<string, string | Buffer>;
  /** Where the clock starts. It moves only by `advance`. */
  startAtMs?: number;
  /** Stand between the parts, to delay or fail what passes. */
  wrapStore?: (store: Store) => Store;
  wrapEngine?: (engine: Engine) => Engine;
}

/** A real gate on loopback, with its own SQLite file and clock. It is removed when the test ends. */
export async function startGate(setup: GateSetup, options: GateOptions = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'sallyport-'));
  const configPath = join(folder, 'sallyport.yaml');
  const logs: string[] = [];
  const logger = pino({ level: 'trace' }, { write: (line) => logs.push(line) });
  let nowMs = options.startAtMs ?? START_MS;
  const clock = () => nowMs;

  async function boot(port: number) {
    const { config, env: ambient } = loadConfig(configPath);
    const tokens = { SALLYPORT_TOKEN: AGENT_TOKEN, SALLYPORT_OPERATOR_TOKEN: OPERATOR_TOKEN };
    const env = { ...ambient, ...tokens, ...options.env };
    const credentials = credentialsOf(config, env);
    const settings = settingsOf(config);
    const masterKey = loadMasterKey(settings.statePath, env, { create: true });
    const store = await openStore({
      location: storeLocationOf({ config, env }),
      masterKey,
      role: 'server',
      clock,
    });
    const engine = await startEngine({ config, masterKey, store: options.wrapStore?.(store) ?? store });
    const server = createServer({
      engine: options.wrapEngine?.(engine) ?? engine,
      settings,
      credentials,
      grantSeed: deriveKey(masterKey, 'execution-grant'),
      logger,
      clock,
    });
    const url = await server.listen({ host: '127.0.0.1', port });
    const dispatcher = new Agent({ connections: 256 });
    let stopped: Promise<void> | undefined;
    const stop = () => {
      stopped ??= server
        .close()
        .then(() => engine.close())
        .then(() => dispatcher.close());
      return stopped;
    };
    const { agentToken, operators } = credentials;
    return {
      url,
      agentToken,
      operatorToken: operators[0]?.token,
      dispatcher,
      settings,
      store,
      engine,
      server,
      stop,
    };
  }

  let running: Awaited<ReturnType<typeof boot>>;
  onTestFinished(async () => {
    await running?.stop();
    rmSync(folder, { recursive: true, force: true });
  });
  for (const [name, text] of Object.entries(options.files ?? {})) writeFileSync(join(folder, name), text);
  writeFileSync(configPath, configText(setup));
  running = await boot(0);
  const client = gateClient(() => running);

  return {
    ...client,
    folder,
    configPath,
    /** The same after a restart. */
    url: running.url,
    statePath: running.settings.statePath,
    /** Every line logged so far. */
    logs,
    now: clock,
    get engine() {
      return running.engine;
    },
    get store() {
      return running.store;
    },
    get server() {
      return running.server;
    },
    /** The oldest open approval, as soon as there is one. */
    prompted: () => vi.waitUntil(async () => (await client.pending())[0], { timeout: 10_000, interval: 5 }),
    /** Moves the clock, and expires what that makes overdue. */
    async advance(ms: number) {
      nowMs += ms;
      while (await running.engine.call('sweep'));
    },
    /** `advance` an hour at a time, since the gate prunes by no gap that it did not see pass. */
    async runFor(ms: number) {
      for (let leftMs = ms; leftMs > 0; leftMs -= 3_600_000) await this.advance(Math.min(leftMs, 3_600_000));
    },
    /** Drains and closes, as SIGTERM does. */
    stop: () => running.stop(),
    /** Starts again on the same store and port, with `changes` over the first setup. */
    async restart(changes?: GateSetup) {
      await running.stop();
      if (changes) writeFileSync(configPath, configText({ ...setup, ...changes }));
      running = await boot(Number(new URL(running.url).port));
    },
    /** What the receipts say, oldest first. */
    async receipts() {
      const bodies = [];
      for await (const receipt of running.store.receipts()) bodies.push(JSON.parse(receipt.body));
      return bodies;
    },
  };
}

export type Gate = Awaited<ReturnType<typeof startGate>>;

function configText({ tools, toolGate = '', config = '' }: GateSetup): string {
  const sections = [indented(config, 0)];
  if (!/^operators:/m.test(sections.join('')))
    sections.push('operators: [{name: admin, token_env: SALLYPORT_OPERATOR_TOKEN}]');
  if (tools !== undefined)
    sections.push('tool_gate:', '  enabled: true', indented(toolGate, 2), '  tools:', indented(tools, 4));
  return `${sections.join('\n')}\n`;
}

function indented(yaml: string, spaces: number): string {
  const margin = /^ *(?=\S)/m.exec(yaml)?.[0] ?? '';
  return yaml.replace(new RegExp(`^${margin}`, 'gm'), ' '.repeat(spaces)).trimEnd();
}
