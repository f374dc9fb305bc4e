import PQueue from 'p-queue';
import type { Logger } from 'pino';
import { messageOf, SallyportError } from '../../wire/errors.js';
import type { ReloadReport } from '../../wire/operating.js';
import { loadConfig, type Setup } from './load.js';

export type Reload = (by: string) => Promise<ReloadReport>;

interface ReloaderOptions {
  /** The config file, if the gate has one. */
  path: string | undefined;
  started: Setup;
  /** Puts a setup in force, or throws before it has changed anything. */
  apply(next: Setup, by: string): Promise<{ closedPrompts: number }>;
  logger: Logger;
}

/** The listener and the store were opened with these settings, so a change needs a restart. */
const FIXED_AT_START: Record<string, (setup: Setup) => unknown> = {
  'webhook.enabled': ({ config }) => config.webhook.enabled,
  'webhook.addr': ({ config }) => config.webhook.addr,
  'webhook.max_body_bytes': ({ config }) => config.webhook.max_body_bytes,
  // A wider window would readmit signatures that the store has already forgotten.
  'webhook.max_skew_seconds': ({ config }) => config.webhook.max_skew_seconds,
  'timeouts.shutdown_grace': ({ config }) => config.timeouts.shutdown_grace,
  'state.path': ({ config }) => config.state.path,
  'state.url_env': ({ config: { state }, env }) => state.url_env && env[state.url_env],
  SALLYPORT_MASTER_KEY: ({ env }) => env.SALLYPORT_MASTER_KEY,
};

/** SIGHUP, the operator route and chats share this reload. They take turns, so the newest file wins. */
export function createReloader({ path, started, apply, logger }: ReloaderOptions): Reload {
  const turns = new PQueue({ concurrency: 1 });

  async function reload(by: string): Promise<ReloadReport> {
    try {
      if (path === undefined) throw new Error('this gate has no config file');
      const next = loadConfig(path);
      const { closedPrompts } = await apply(next, by);
      const needsRestart = Object.entries(FIXED_AT_START)
        .filter(([, read]) => read(next) !== read(started))
        .map(([key]) => key);
      const report = { closed_prompts: closedPrompts, needs_restart: needsRestart, warnings: next.warnings };
      for (const caveat of caveatsOf(report)) logger.warn(caveat);
      return report;
    } catch (cause) {
      const message = `not reloaded, so the old config stays in force:\n${messageOf(cause)}`;
      logger.error({ operator: by }, message);
      throw new SallyportError('conflict', message, { cause });
    }
  }

  return (by) => turns.add(() => reload(by));
}

export function describeReload(report: ReloadReport): string {
  const closed = report.closed_prompts > 0 ? `; ${report.closed_prompts} outdated prompt(s) closed` : '';
  return [`config reloaded${closed}`, ...caveatsOf(report)].join('\n');
}

function caveatsOf({ needs_restart: keys, warnings }: ReloadReport): string[] {
  return keys.length > 0 ? [`not in force until a restart: ${keys.join(', ')}`, ...warnings] : warnings;
}
