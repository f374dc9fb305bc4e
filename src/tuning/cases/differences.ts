/** Holds the outcomes of two policies against each other. */

import { print } from '../../cli/print.js';
import { visible } from '../../wire/visible.js';
import type { Report } from '../report.js';
import type { Outcome } from './run.js';

type Side = Pick<Report, 'decision' | 'rule' | 'reason' | 'why'> & { result?: string };

interface Difference {
  name: string;
  step?: number;
  tool: string;
  old: Side;
  new: Side;
}

/** One decided call. The wording of a reason is not in `gist`, so moving a bound lists only what crosses it. */
interface Point {
  step?: number;
  tool: string;
  side: Side;
  gist: string;
}

/** For each case, the first call that differs: those after it may differ only because it did. */
export function differencesBetween(before: Outcome[], after: Outcome[]): Difference[] {
  return after.flatMap((outcome, index) => {
    const earlier = before[index] ? pointsOf(before[index]) : [];
    for (const [at, { step, tool, side, gist }] of pointsOf(outcome).entries()) {
      const old = earlier[at];
      if (old && old.gist !== gist)
        return [{ name: outcome.testCase.name, step, tool, old: old.side, new: side }];
    }
    return [];
  });
}

function pointsOf(outcome: Outcome): Point[] {
  if ('report' in outcome) return [pointOf(outcome.report, outcome.grounds)];
  return outcome.steps.map(({ number, played }) => {
    const askers = (played.findings ?? []).filter(({ verdict, enforced }) => enforced && verdict === 'ask');
    const grounds = askers.map(({ guard }) => guard);
    return { step: number, ...pointOf(played, grounds, played.result?.verdict) };
  });
}

function pointOf({ tool, decision, rule, reason, why }: Report, grounds: string[], result?: string): Point {
  const gist = JSON.stringify([decision, rule, decision === 'ask' && grounds.toSorted(), result]);
  return { tool, side: { decision, rule, reason, why, result }, gist };
}

export function printDifferences(differences: Difference[], caseCount: number): void {
  for (const difference of differences) {
    const { name, step } = difference;
    print(visible(`${name}${step ? `, step ${step}` : ''}: ${describe(difference)}`));
  }
  print(`${differences.length} of ${caseCount} cases decide differently`);
}

function describe({ old: before, new: after }: Difference): string {
  if (before.result && after.result && before.result !== after.result)
    return `result ${before.result} -> ${after.result}`;
  // An ask has no rule, and `ask -> ask` alone would not say what moved.
  const cause = after.rule ?? (before.decision === 'ask' ? after.why : undefined);
  return `${before.decision} -> ${after.decision}${cause ? ` (${cause})` : ''}`;
}
