import { decide } from '../../policy/decide.js';
import type { Policy } from '../../policy/policy.js';
import type { Verdict } from '../../policy/verdict.js';
import { hashJson } from '../../wire/hash.js';
import { quoted } from '../../wire/visible.js';
import type { Case } from './cases-file.js';

/** Decides one case, with today's totals from the case in place of the store's. */
export function runCase(policy: Policy, testCase: Case): Verdict {
  const { tool, args = null, definition, cwd, caller } = testCase;
  const definitionHash = definition?.size ? hashJson(definition) : undefined;
  return decide(policy, { tool, args, definitionHash, cwd, caller }, { totals: totalsOf(testCase) });
}

export function totalsOf({ spent, calls }: Case): Map<string, string> {
  const totals = new Map(Object.entries(spent).map(([key, total]) => [`args.${key}`, total]));
  return calls ? totals.set('calls', String(calls)) : totals;
}

/** How a verdict falls short of what its case expects, if it does. */
export function problemWith({ decision, rule }: Verdict, { expect, rule: pin }: Case): string | undefined {
  if (decision !== expect) return `decided ${decision}, expected ${expect}`;
  if (pin === undefined) return undefined;
  if (rule === undefined) return `an ask has no deciding rule, expected ${quoted(pin)}`;
  // draftcat's rules go on after a colon with the offending value, and its users' pins with them.
  if (pin === rule || pin.startsWith(`${rule}:`)) return undefined;
  return `decided by rule ${quoted(rule)}, expected ${quoted(pin)}`;
}

/** The wording of a reason does not count, so moving a bound lists only the cases that cross it. */
export function decideAlike(left: Verdict, right: Verdict): boolean {
  if (left.decision !== right.decision || left.rule !== right.rule) return false;
  return left.decision !== 'ask' || left.grounds.toSorted().join() === right.grounds.toSorted().join();
}
