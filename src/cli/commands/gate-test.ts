import { Command } from 'commander';
import { loadConfig } from '../../policy/config/load.js';
import type { Config } from '../../policy/config/schema.js';
import { compilePolicy } from '../../policy/policy.js';
import { differencesBetween, printDifferences } from '../../tuning/cases/differences.js';
import { type Case, readCases } from '../../tuning/cases/file.js';
import { printResults, resultOf } from '../../tuning/cases/results.js';
import { runCases, totalsOf } from '../../tuning/cases/run.js';
import { idleTotals } from '../../tuning/lone-call.js';
import { quoted } from '../../wire/visible.js';
import { configOption, jsonOption } from '../options.js';
import { printJson, warn } from '../print.js';

interface Options {
  config?: string;
  compare?: string;
  json?: boolean;
}

export function gateTestCommand(): Command {
  return new Command('test')
    .description('decide a file of cases, and fail when one differs from what it expects')
    .argument('<cases>', 'a YAML file of cases')
    .option('--compare <file>', 'list the cases that this older config decides differently')
    .addOption(configOption())
    .addOption(jsonOption())
    .action(test);
}

async function test(file: string, { config, compare, json }: Options): Promise<void> {
  const cases = readCases(file, { needsExpect: compare === undefined });
  const outcomes = await runCases(loadWithWarnings(config, cases), cases);

  if (compare === undefined) {
    const results = outcomes.map(resultOf);
    if (json) printJson(results);
    else printResults(results);
    if (results.some(({ pass }) => !pass)) process.exitCode = 1;
  } else {
    const differences = differencesBetween(await runCases(loadWithWarnings(compare), cases), outcomes);
    if (json) printJson(differences);
    else printDifferences(differences, cases.length);
    if (differences.length > 0) process.exitCode = 1;
  }
}

/** Warns of the config, and of whatever in `cases` it has no use for: a slip there could pass for a denial. */
function loadWithWarnings(path: string | undefined, cases: Case[] = []): Config {
  const { config, warnings } = loadConfig(path);
  const policy = compilePolicy(config);
  for (const testCase of cases) {
    const { name, caller } = testCase;
    const doubts = 'steps' in testCase ? [] : idleTotals(policy, testCase.tool, totalsOf(testCase));
    if (caller !== undefined && !config.tool_gate.callers.some((known) => known.name === caller))
      doubts.push(`caller ${quoted(caller)} is not in \`tool_gate.callers\`, so it is denied`);
    warnings.push(...doubts.map((doubt) => `case ${quoted(name)}: ${doubt}`));
  }
  warnings.forEach(warn);
  return config;
}
