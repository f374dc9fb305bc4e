import { Command, InvalidArgumentError } from 'commander';
import { decide } from '../../policy/decide.js';
import { loadConfig } from '../../policy/load-config.js';
import { compilePolicy } from '../../policy/policy.js';
import { readText } from '../../policy/read-text.js';
import type { Verdict } from '../../policy/verdict.js';
import { amountOf } from '../../wire/amount.js';
import { messageOf, SallyportError } from '../../wire/errors.js';
import { hashJson } from '../../wire/hash.js';
import type { JsonObject } from '../../wire/json.js';
import { parseJson } from '../../wire/parse-json.js';
import { quoted, visible } from '../../wire/visible.js';
import { configOption, jsonOption } from '../options.js';
import { print, printJson } from '../print.js';

interface Options {
  config?: string;
  args?: string;
  spent?: Map<string, string>;
  calls?: string;
  definition?: string;
  json?: boolean;
}

interface Report {
  tool: string;
  decision: Verdict['decision'];
  rule?: string;
  reason: string;
  why?: string;
  totals?: string[];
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
  const caps = policy.ruleFor(tool)?.caps ?? [];
  for (const counter of totals.keys()) {
    if (!caps.some((cap) => cap.counter === counter))
      warnings.push(`${quoted(tool)} has no daily cap on ${quoted(counter)}, so that total changes nothing`);
  }
  for (const warning of warnings) process.stderr.write(`warning: ${warning}\n`);

  const call = { tool, args, definitionHash: definition?.size ? hashJson(definition) : undefined };
  const report = reportOf(tool, decide(policy, call, { totals }));
  if (options.json) printJson(report);
  else printReport(report);
}

function reportOf(tool: string, { decision, rule, liveReason, caps }: Verdict): Report {
  const words = decision === 'ask' ? { reason: 'a human decides', why: liveReason } : { reason: liveReason };
  return {
    tool,
    decision,
    rule,
    ...words,
    totals: caps.length > 0 ? caps.map(({ text }) => text) : undefined,
  };
}

function printReport({ tool, decision, rule, reason, why, totals = [] }: Report): void {
  print(`${decision.toUpperCase()}  ${visible(tool)}`);
  const lines = [
    ['rule:', rule],
    ['reason:', reason],
    ['why:', why],
    ...totals.map((total) => ['today:', total]),
  ];
  for (const [label = '', text] of lines) if (text) print(`  ${label.padEnd(7)} ${visible(text)}`);
}

function objectFrom(flag: string, read: () => string): JsonObject | null {
  try {
    const value = parseJson(read());
    if (value === null || value instanceof Map) return value;
  } catch (cause) {
    throw new SallyportError('bad_input', `${flag}: ${messageOf(cause)}`, { cause });
  }
  throw new SallyportError('bad_input', `${flag} must be a JSON object`);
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
