import type { GuardedCall, Objection, RunFacts } from '../guards/guard.js';
import type { CapUse, CheckResult, Decider } from '../wire/action.js';
import type { Containable } from '../wire/choices.js';
import type { Finding } from '../wire/finding.js';
import type { Draw, Limit } from './limits/limit.js';

/** A proposed tool call, as far as policy cares. */
export interface Call extends GuardedCall {
  /** The name of the caller token that asks. Absent for the shared token. */
  caller?: string;
  /** The hash of the definition that came with the call. An empty definition has none. */
  definitionHash?: string;
  /** `args` are final, and `mutations` says how they came to be. */
  isRewritten?: boolean;
  mutations?: Finding[];
  /** By guard id, the time that rewriting took. */
  rewriteMs?: Record<string, number>;
  /** By guard id, what is known already and stands in for asking the guard. `undefined` is a pass. */
  objections?: ReadonlyMap<string, Objection | 'failed' | undefined>;
}

/** What a decision needs to know beyond the call. */
export interface Facts {
  /** How much of a limit is taken before this call, exact and in decimal. */
  usedOf(limit: Limit): string;
  /** The call's run, as one guard sees it. Nothing when the call has none. */
  runFor?(guardId: string): RunFacts | undefined;
}

/** Why a call is not simply allowed. `approval` is `require_approval` or `risk: high`. */
export type Ground = 'unlisted' | 'guard' | 'mismatch' | 'cap' | 'approval' | 'review';

export interface PolicyDecision {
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
  checks: CheckResult[];
  /** Every cap of the rule, whether or not the call fits it. */
  caps: CapUse[];
  /** What to add to each limit's total if the call is allowed, by policy or by a human. */
  draws: Draw[];
  findings: Finding[];
  /** The rules of the guards whose block ends the run. */
  terminatedBy: string[];
  /** A guard's block also contains something. */
  contains?: { kind: Containable; rule: string; reason: string };
}
