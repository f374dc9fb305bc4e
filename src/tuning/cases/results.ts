/** Holds outcomes against what their cases expect. */

import { print } from '../../cli/print.js';
import { quoted, visible } from '../../wire/visible.js';
import { describeFinding, printDetail, printReport, type Report } from '../report.js';
import type { Played } from '../scratch-gate.js';
import type { CallCase } from './file.js';
import type { Outcome, PlayedStep } from './run.js';

type Expectation = Pick<CallCase, 'expect' | 'rule'>;
type Mark = Pick<CallCase, 'expect'> & { pass: boolean; problem?: string };
type StepResult = { step: number } & Played & Mark;
type Result = { case: string } & ((Report & Mark) | { pass: boolean; steps: StepResult[] });

export function resultOf(outcome: Outcome): Result {
  const { name } = outcome.testCase;
  if ('steps' in outcome) {
    const steps = outcome.steps.map(stepResultOf);
    return { case: name, pass: steps.every(({ pass }) => pass), steps };
  }
  const { report, testCase } = outcome;
  const problem = problemWith(report, testCase);
  return { case: name, ...report, expect: testCase.expect, pass: problem === undefined, problem };
}

/** A step that only sets the scene must go through, or the steps after it would pass for the wrong reason. */
function stepResultOf({ number, step, played }: PlayedStep): StepResult {
  const { human, expect = human ? 'ask' : 'allow', rule } = step;
  const problem = problemWith(played, { expect, rule }) ?? problemAfter(played, step);
  return { step: number, ...played, expect, pass: problem === undefined, problem };
}

function problemWith({ decision, rule }: Report, { expect, rule: pin }: Expectation): string | undefined {
  if (decision !== expect) return `decided ${decision}, expected ${expect}`;
  if (pin === undefined) return undefined;
  if (rule === undefined) return `an ask has no deciding rule, expected ${quoted(pin)}`;
  // draftcat's rules go on after a colon with the offending value, and its users' pins with them.
  if (pin === rule || pin.startsWith(`${rule}:`)) return undefined;
  return `decided by rule ${quoted(rule)}, expected ${quoted(pin)}`;
}

function problemAfter({ decision, executed, result }: Played, step: PlayedStep['step']): string | undefined {
  const isReleased = decision === 'allow' || (decision === 'ask' && step.human === 'approve');
  if (isReleased && !executed) return 'the permit could not be consumed';
  if (step.expect_result === undefined || step.expect_result === result?.verdict) return undefined;
  const found = result ? `the result's verdict is ${result.verdict}` : 'the tool did not run';
  return `${found}, expected ${step.expect_result}`;
}

export function printResults(results: Result[]): void {
  for (const result of results) {
    const lead = `${result.pass ? 'PASS' : 'FAIL'}  ${result.case}`;
    if ('steps' in result) {
      print(visible(lead));
      result.steps.forEach(printStep);
    } else {
      printReport(result, `${lead}: `);
      if (result.problem) print(`  ${result.problem}`);
    }
  }
  print(`${results.length} case(s), ${results.filter(({ pass }) => !pass).length} failed`);
}

function printStep(step: StepResult): void {
  const margin = '  ';
  printReport(step, `step ${step.step}: `, margin);
  if (step.decision === 'ask') printDetail(margin, 'then:', step.executed ? 'approved' : 'not approved');
  printDetail(margin, 'result:', step.result?.verdict);
  for (const finding of step.result?.findings ?? []) printDetail(margin, 'guard:', describeFinding(finding));
  printDetail(margin, 'FAIL:', step.problem);
}
