import { Command, InvalidArgumentError } from 'commander';
import { decide } from '../../policy/decide.js';
import { loadConfig } from '../../policy/load-config.js';
import { compilePolicy } from '../../policy/policy.js';
import { readText } from '../../policy/read-text.js';
import { amountOf } from '../../wire/amount.js';
import { hashJson } from '../../wire/hash.js';
import { idleTotals } from '../offline/idle-totals.js';
import { objectFrom } from '../offline/json-input.js';
import { printReport, reportOf } from '../offline/report.js';
import { configOption, jsonOption } from '../options.js';
import { printJson } from '../print.js';

interface Options {
  config?: string;
  args?: string;
  spent?: Map<string, string>;
  calls?: string;
  definition?: string;
  json?: boolean;
}

export function gateCheckCommand(): Command {
  return new Command('check')
    .description('decide one call as the gate would, without a server or a store')
    .argument('<tool>', "the tool's name")
    .option('--args <json>', "the call's arguments, as a JSON object")
    .option('--spent <arg=amount>', "an argument's total already allowed today (repeatable)", addSpent)
    .option('--calls <count>', "the tool's calls already allowed today", parseCount)
    .option('--definition <file>', "a JSON file with the tool's definition")
    .addOption(configOption())
    .addOption(jsonOption())
    .action(check);
}

function check(tool: string, options: Options): void {
  const args = objectFrom('--args', () => options.args ?? 'null');
  const definition = objectFrom('--definition', () =>
    options.definition === undefined ? 'null' : readText(options.definition),
  );
  const totals = new Map(options.spent);
  if (options.calls !== undefined) totals.set('calls', options.calls);

  const { config, warnings } = loadConfig(options.config);
  const policy = compilePolicy(config);
  warnings.push(...idleTotals(policy, tool, totals));
  for (const warning of warnings) process.stderr.write(`warning: ${warning}\n`);

  const call = { tool, args, definitionHash: definition?.size ? hashJson(definition) : undefined };
  const report = reportOf(tool, decide(policy, call, { totals }));
  if (options.json) printJson(report);
  else printReport(report);
}

function addSpent(pair: string, earlier: Map<string, string> = new Map()): Map<string, string> {
  const [, key, text = ''] = /^(.+)=(.*)$/.exec(pair) ?? [];
  const total = amountOf(text);
  if (!total?.gte(0)) throw new InvalidArgumentError('Write it as amount=9800, with a total of 0 or more.');
  return earlier.set(`args.${key}`, total.toFixed());
}

function parseCount(text: string): string {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('It must be a whole number of 0 or more.');
  return BigInt(text).toString();
}
