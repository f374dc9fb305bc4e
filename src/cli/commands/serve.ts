import { once } from 'node:events';
import { Command, Option } from 'commander';
import type { Level } from 'pino';
import { loadConfig } from '../../policy/load-config.js';
import { visible } from '../../wire/visible.js';
import { firstCall } from '../first-call.js';
import { createLogger } from '../logger.js';
import { configOption } from '../options.js';
import { print } from '../print.js';
import { runGate } from '../run-gate.js';

interface ServeOptions {
  config?: string;
  logLevel: Level | 'silent';
}

export function serveCommand(): Command {
  return new Command('serve')
    .description('run the gate until SIGTERM or Ctrl-C; SIGHUP reloads it')
    .addOption(configOption())
    .addOption(
      new Option('--log-level <level>', 'the least that is logged; info logs every decision')
        .choices(['info', 'warn', 'error', 'silent'])
        .default('info'),
    )
    .action(serve);
}

async function serve(options: ServeOptions): Promise<void> {
  const loaded = loadConfig(options.config);
  const logger = createLogger(options.logLevel);
  for (const warning of loaded.warnings) logger.warn(warning);

  const stopSignal = nextStopSignal();
  const starting = runGate({ ...loaded, logger });
  // A reload logs its own failure, and a failed start is reported below.
  process.on('SIGHUP', () => starting.then(({ reload }) => reload('signal')).catch(() => {}));
  const gate = await starting;
  print(`Sallyport is listening on ${gate.url}, with the policy in ${visible(loaded.path)}\n`);
  print(`Ask it about a call:\n\n  ${visible(firstCall(gate.url, loaded))}\n`);

  const cause = await Promise.race([stopSignal, gate.crashed]);
  logger.info('draining');
  await gate.close();
  if (cause instanceof Error) throw cause;
}

/** The handlers stay, because npm passes on a Ctrl-C that the terminal has sent already. */
function nextStopSignal(): Promise<unknown> {
  const signals = ['SIGTERM', 'SIGINT'] as const;
  for (const signal of signals) process.on(signal, () => {});
  return Promise.race(signals.map((signal) => once(process, signal)));
}
