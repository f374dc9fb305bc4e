import { Command, Option } from 'commander';
import type { Level } from 'pino';
import { loadConfig } from '../../policy/config/load.js';
import { visible } from '../../wire/visible.js';
import { firstCall } from '../first-call.js';
import { createLogger } from '../logger.js';
import { configOption } from '../options.js';
import { print } from '../print.js';
import { type RunningGate, runGate } from '../run-gate.js';
import { describeSignIn } from '../sign-in-link.js';
import { nextStopSignal } from '../stop-signal.js';

interface ServeOptions {
  config?: string;
  logLevel: Level | 'silent';
  signInLink?: boolean;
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
    .option('--sign-in-link', 'print a one-time link to the console (default: only on a terminal)')
    .option('--no-sign-in-link', 'print none, even on a terminal')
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
  const invitation = await consoleInvitation(gate, options).catch(async (error: unknown) => {
    await gate.close();
    throw error;
  });
  print(`Sallyport is listening on ${gate.url}, with the policy in ${visible(loaded.path)}\n`);
  print(`Ask it about a call:\n\n  ${visible(firstCall(gate.url, loaded))}\n`);
  if (loaded.config.operators.length > 0) print(invitation);

  const cause = await Promise.race([stopSignal, gate.crashed]);
  logger.info('draining');
  await gate.close();
  if (cause instanceof Error) throw cause;
}

/** The link is a secret, and output that is not a terminal is likely to be a log. */
async function consoleInvitation(gate: RunningGate, { signInLink }: ServeOptions): Promise<string> {
  const issued = (signInLink ?? process.stdout.isTTY) ? await gate.issueSignInCode() : undefined;
  if (issued) return describeSignIn(gate.url, issued);
  return `The console is at ${gate.url}/console. For a sign-in link:  sallyport console\n`;
}
