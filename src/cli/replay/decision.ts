import type { Transition } from '../../wire/action.js';
import type { AskedCall } from '../offline/scratch-gate.js';

/** How the gate first answered a call. */
export interface Decision {
  decision: 'allow' | 'ask' | 'deny';
  /** The rule that allowed or denied it, or every rule that asked for a human. */
  rules: string[];
  reason?: string;
}

/** A call, by where it was recorded, with its decision. */
export interface DecidedCall extends Decision {
  /** The id of its run, and its place there. Only from a file. */
  run?: string;
  step?: number;
  /** Only from history. */
  action_id?: string;
  tool: string;
  /** What the result guards made of its result, unless they let it through. */
  result?: string;
}

export function decisionIn({ to, checks }: Pick<Transition, 'to' | 'checks'>): Decision {
  const named = (wanted: string): string[] =>
    checks.filter(({ result }) => result === wanted).map(({ name }) => name);
  if (to === 'pending') return { decision: 'ask', rules: [...new Set(named('ask'))] };
  if (to !== 'allowed') return { decision: 'deny', rules: named('deny').slice(0, 1) };
  // A grant or a remembered approval that answers an ask is the last check.
  return { decision: 'allow', rules: named('ask').length > 0 ? named('pass').slice(-1) : ['listed'] };
}

export async function decisionOf({ report, firstStep }: AskedCall): Promise<Decision> {
  const { decision, rule = 'listed', why, reason } = report;
  if (decision === 'allow') return { decision, rules: [rule] };
  const step = await firstStep();
  return { decision, rules: step ? decisionIn(step).rules : [rule], reason: why ?? reason };
}
