import { Command, InvalidArgumentError } from 'commander';
import { loadConfig } from '../../policy/config/load.js';
import { readText } from '../../policy/config/read-text.js';
import { counterOf } from '../../policy/limits/limit.js';
import { compilePolicy } from '../../policy/policy.js';
import { idleTotals, withLoneCalls } from '../../tuning/lone-call.js';
import { printReport } from '../../tuning/report.js';
import { amountOf } from '../../wire/amount.js';
import { SallyportError } from '../../wire/errors.js';
import { definitionHashOf } from '../../wire/hash.js';
import { parseTimeMs } from '../../wire/time.js';
import { quoted } from '../../wire/visible.js';
import { configOption, jsonOption, objectFrom } from '../options.js';
import { printJson, warn } from '../print.js';

interface Options {
  config?: string;
  args?: string;
  spent?: Map<string, string>;
  calls?: string;
  definition?: string;
  cwd?: string;
  caller?: string;
  at?: number;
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
    .option('--cwd <folder>', 'the absolute folder in which the tool would run', parseFolder)
    .option('--caller <name>', 'ask as this entry of tool_gate.callers')
    .option('--at <time>', 'the time of the call, such as 2031-04-09T18:30:00Z (default: now)', parseTime)
    .addOption(configOption())
    .addOption(jsonOption())
    .action(check);
}

async function check(tool: string, options: Options): Promise<void> {
  const args = objectFrom('--args', () => options.args ?? 'null');
  const definition = objectFrom('--definition', () =>
    options.definition === undefined ? 'null' : readText(options.definition),
  );
  const totals = new Map(options.spent);
  if (options.calls !== undefined) totals.set('calls', options.calls);

  const { config, warnings } = loadConfig(options.config);
  const { cwd, caller } = options;
  if (caller !== undefined && !config.tool_gate.callers.some(({ name }) => name === caller))
    throw new SallyportError('bad_input', `--caller: ${quoted(caller)} is not in tool_gate.callers`);
  if (caller === undefined && config.tool_gate.require_caller)
    warnings.push(
      '`require_caller` is set, so the gate refuses this call unless a caller asks: see --caller',
    );
  const policy = compilePolicy(config);
  warnings.push(...idleTotals(policy, tool, totals));
  warnings.forEach(warn);

  const call = { tool, args, cwd, caller, batch: [tool], definitionHash: definitionHashOf(definition) };
  const { report } = await withLoneCalls(policy, (decideAlone) => decideAlone(call, totals, options.at));
  if (options.json) printJson(report);
  else printReport(report);
}

function addSpent(pair: string, earlier: Map<string, string> = new Map()): Map<string, string> {
  const [, key, text = ''] = /^(.+)=(.*)$/.exec(pair) ?? [];
  const total = amountOf(text);
  if (!total?.gte(0)) throw new InvalidArgumentError('Write it as amount=9800, with a total of 0 or more.');
  return earlier.set(counterOf(key ?? ''), total.toFixed());
}

function parseTime(text: string): number {
  const atMs = parseTimeMs(text);
  if (atMs === undefined) throw new InvalidArgumentError('Write it with its zone, as 2031-04-09T18:30:00Z.');
  return atMs;
}

function parseFolder(text: string): string {
  if (!text.startsWith('/')) throw new InvalidArgumentError('It must be an absolute path, such as "$PWD".');
  return text;
}

function parseCount(text: string): string {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('It must be a whole number of 0 or more.');
  return BigInt(text).toString();
}
