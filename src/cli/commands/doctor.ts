import { Command } from 'commander';
import { checkTelegram } from '../../channels/telegram/check.js';
import { type LoadedConfig, loadConfig } from '../../policy/config/load.js';
import { visibleLines } from '../../wire/visible.js';
import { checkAddress, checkApprovers, checkTokens } from '../doctor/access.js';
import { type Check, type Finding, failure, orFine, warn } from '../doctor/check.js';
import { checkExposure } from '../doctor/exposure.js';
import { checkModes, checkStore } from '../doctor/files.js';
import { checkGate } from '../doctor/online.js';
import { configOption, jsonOption } from '../options.js';
import { print, printJson } from '../print.js';

interface Options {
  config?: string;
  online?: boolean;
  json?: boolean;
}

/** By name. One that throws has failed. */
type Examinations = Record<string, (loaded: LoadedConfig) => Finding[] | Promise<Finding[]>>;

const OFFLINE: Examinations = {
  config: ({ path, warnings }) =>
    orFine(
      warnings.map((warning) => warn(warning)),
      path,
    ),
  tokens: checkTokens,
  approvers: checkApprovers,
  address: checkAddress,
  store: checkStore,
  files: checkModes,
  exposure: checkExposure,
};
const ONLINE: Examinations = { gate: checkGate, telegram: ({ config, env }) => checkTelegram(config, env) };

const MARGIN = ' '.repeat(24);

export function doctorCommand(): Command {
  return new Command('doctor')
    .description('check the setup around the policy: tokens, files, store and approvers')
    .addOption(configOption())
    .option('--online', 'also reach the running gate and the Telegram bot')
    .addOption(jsonOption())
    .action(doctor);
}

async function doctor(options: Options): Promise<void> {
  const checks = await examine(options).catch((error): Check[] => [{ name: 'config', ...failure(error) }]);
  const ok = checks.every(({ status }) => status !== 'fail');
  if (!ok) process.exitCode = 1;
  if (options.json) return printJson({ ok, checks });
  for (const { name, status, detail, hint } of checks) {
    const text = visibleLines(hint ? `${detail}\n${hint}` : detail).replaceAll('\n', `\n${MARGIN}`);
    print(`${status.toUpperCase().padEnd(6)}${name}`.padEnd(MARGIN.length) + text);
  }
}

async function examine({ config, online }: Options): Promise<Check[]> {
  const loaded = loadConfig(config);
  const checks: Check[] = [];
  for (const [name, run] of Object.entries({ ...OFFLINE, ...(online && ONLINE) })) {
    const findings = await Promise.resolve(loaded)
      .then(run)
      .catch((error) => [failure(error)]);
    checks.push(...findings.map((finding) => ({ name, ...finding })));
  }
  return checks;
}
