import { Command } from 'commander';
import { loadConfig } from '../../policy/load-config.js';
import { compilePolicy, type Policy } from '../../policy/policy.js';
import type { Verdict } from '../../policy/verdict.js';
import { quoted, visible } from '../../wire/visible.js';
import { type Case, readCases } from '../offline/cases-file.js';
import { idleTotals } from '../offline/idle-totals.js';
import { printReport, type Report, reportOf } from '../offline/report.js';
import { decideAlike, problemWith, runCase, totalsOf } from '../offline/run-case.js';
import { configOption, jsonOption } from '../options.js';
import { print, printJson } from '../print.js';

interface Options {
  config?: string;
  compare?: string;
  json?: boolean;
}

interface Result extends Report {
  case: string;
  expect: Case['expect'];
  pass: boolean;
  problem?: string;
}

type Side = Omit<Report, 'tool' | 'totals'>;

interface Difference {
  name: string;
  tool: string;
  old: Side;
  new: Side;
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

function test(file: string, { config, compare, json }: Options): void {
  const cases = readCases(file, { needsExpect: compare === undefined });
  const policy = loadPolicy(config, cases);

  if (compare === undefined) {
    const results = cases.map((testCase) => resultOf(testCase, runCase(policy, testCase)));
    if (json) printJson(results);
    else printResults(results);
    if (results.some(({ pass }) => !pass)) process.exitCode = 1;
  } else {
    const differences = differencesBetween(loadPolicy(compare), policy, cases);
    if (json) printJson(differences);
    else printDifferences(differences, cases.length);
    if (differences.length > 0) process.exitCode = 1;
  }
}

/** Warns of the config, and of whatever in `cases` it has no use for: a slip there could pass for a denial. */
function loadPolicy(path: string | undefined, cases: Case[] = []): Policy {
  const { config, warnings } = loadConfig(path);
  const policy = compilePolicy(config);
  for (const testCase of cases) {
    const { name, tool, caller } = testCase;
    const doubts = idleTotals(policy, tool, totalsOf(testCase));
    if (caller !== undefined && !config.tool_gate.callers.some((known) => known.name === caller))
      doubts.push(`caller ${quoted(caller)} is not in \`tool_gate.callers\`, so it is denied`);
    warnings.push(...doubts.map((doubt) => `case ${quoted(name)}: ${doubt}`));
  }
  for (const warning of warnings) process.stderr.write(`warning: ${warning}\n`);
  return policy;
}

function resultOf(testCase: Case, verdict: Verdict): Result {
  const { name, tool, expect } = testCase;
  const problem = problemWith(verdict, testCase);
  return { case: name, ...reportOf(tool, verdict), expect, pass: problem === undefined, problem };
}

function printResults(results: Result[]): void {
  for (const result of results) {
    printReport(result, `${result.pass ? 'PASS' : 'FAIL'}  ${result.case}: `);
    if (result.problem) print(`  ${result.problem}`);
  }
  print(`${results.length} case(s), ${results.filter(({ pass }) => !pass).length} failed`);
}

function differencesBetween(oldPolicy: Policy, newPolicy: Policy, cases: Case[]): Difference[] {
  return cases.flatMap((testCase) => {
    const { name, tool } = testCase;
    const [before, after] = [runCase(oldPolicy, testCase), runCase(newPolicy, testCase)];
    return decideAlike(before, after)
      ? []
      : [{ name, tool, old: sideOf(tool, before), new: sideOf(tool, after) }];
  });
}

function sideOf(tool: string, verdict: Verdict): Side {
  const { decision, rule, reason, why } = reportOf(tool, verdict);
  return { decision, rule, reason, why };
}

function printDifferences(differences: Difference[], caseCount: number): void {
  for (const { name, old: before, new: after } of differences) {
    // An ask has no rule, and `ask -> ask` alone would not say what moved.
    const cause = after.rule ?? (before.decision === 'ask' ? after.why : undefined);
    print(visible(`${name}: ${before.decision} -> ${after.decision}${cause ? ` (${cause})` : ''}`));
  }
  print(`${differences.length} of ${caseCount} cases decide differently`);
}
