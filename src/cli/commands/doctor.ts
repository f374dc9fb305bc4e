import { Command } from 'commander';
import { examine } from '../../doctor/examine.js';
import { visibleLines } from '../../wire/visible.js';
import { configOption, jsonOption } from '../options.js';
import { print, printJson } from '../print.js';

interface Options {
  config?: string;
  online?: boolean;
  json?: boolean;
}

const MARGIN = ' '.repeat(24);

export function doctorCommand(): Command {
  return new Command('doctor')
    .description('check the setup around the policy: tokens, files, store and approvers')
    .addOption(configOption())
    .option('--online', 'also reach the running gate and the chat bots')
    .addOption(jsonOption())
    .action(doctor);
}

async function doctor(options: Options): Promise<void> {
  const checks = await examine(options);
  const ok = checks.every(({ status }) => status !== 'fail');
  if (!ok) process.exitCode = 1;
  if (options.json) return printJson({ ok, checks });
  for (const { name, status, detail, hint } of checks) {
    const text = visibleLines(hint ? `${detail}\n${hint}` : detail).replaceAll('\n', `\n${MARGIN}`);
    print(`${status.toUpperCase().padEnd(6)}${name}`.padEnd(MARGIN.length) + text);
  }
}
