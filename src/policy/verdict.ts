import type { CapUse, Charge, Check, Decider } from '../wire/action.js';
import type { JsonObject } from '../wire/json.js';

/** A proposed tool call, as far as policy cares. */
export interface Call {
  tool: string;
  /** The name of the caller token that asks. Absent for the shared token. */
  caller?: string;
  args: JsonObject | null;
  /** The hash of the definition that came with the call. An empty definition has none. */
  definitionHash?: string;
  cwd?: string;
}

/** What a decision needs to know beyond the call. */
export interface Facts {
  /** Today's totals of the call's rule, by counter (`calls`, `args.<key>`). A missing one is zero. */
  totals: ReadonlyMap<string, string>;
}

/** Why a call is not simply allowed. `approval` is `require_approval` or `risk: high`. */
export type Ground = 'unlisted' | 'mismatch' | 'cap' | 'approval' | 'review';

export interface Verdict {
  decision: 'allow' | 'ask' | 'deny';
  decidedBy: Decider;
  /** The config that decided. An ask has none. */
  rule?: string;
  /** For the store and the log: it holds no argument value. For an ask, it says why a human is asked. */
  reason: string;
  /** The same for the live answer or the prompt: it may quote the offending value. */
  liveReason: string;
  /** Every ground that was found, in the order of the checks. None for an allow. */
  grounds: Ground[];
  /** Each check that ran, in order. */
  checks: Check[];
  /** Every cap of the rule, whether or not the call fits it. */
  caps: CapUse[];
  /** What to add to today's totals if the call is allowed, by policy or by a human. Never negative. */
  charges: Pick<Charge, 'counter' | 'amount'>[];
}
