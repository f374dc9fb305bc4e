import { prepare } from '../policy/decide.js';
import type { Policy } from '../policy/policy.js';
import type { Verdict } from '../policy/verdict.js';
import type { Binding, Charge } from '../wire/action.js';
import type { JsonObject } from '../wire/json.js';
import { parseJson } from '../wire/parse-json.js';
import { dayOf } from '../wire/time.js';
import { expireOverdue } from './actions.js';
import { totalsOf } from './totals.js';
import type { Turn } from './turn.js';

/** A verdict whose charges know where they are to be booked. */
export interface Judgement extends Verdict {
  charges: Charge[];
}

const NO_TOTALS: ReadonlyMap<string, string> = new Map();

/** Does at once what needs no facts, and returns the rest of the decision, for the transaction. */
export function prepareJudge(
  policy: Policy,
  { tool, caller, definitionHash, cwd }: Pick<Binding, 'tool' | 'caller' | 'definitionHash' | 'cwd'>,
  args: string,
): (turn: Turn) => Judgement {
  const decide = prepare(policy, {
    tool,
    caller,
    args: parseJson(args) as JsonObject | null,
    definitionHash,
    cwd,
  });
  const rule = policy.ruleFor(tool);
  if (!rule?.capped) return () => ({ ...decide({ totals: NO_TOTALS }), charges: [] });

  return (turn) => {
    const account = { scope: rule.key, day: dayOf(turn.transaction.nowMs) };
    const judge = (): Verdict => decide({ totals: totalsOf(turn.transaction, account) });
    let verdict = judge();
    // A permit stops counting at its deadline, and the sweeper may be a moment behind.
    if (verdict.decision !== 'allow' && expireOverdue(turn, Number.MAX_SAFE_INTEGER) > 0) verdict = judge();
    return { ...verdict, charges: verdict.charges.map((charge) => ({ ...account, ...charge })) };
  };
}
