import { type Json, JsonNumber } from '../../wire/json.js';
import { quoted } from '../../wire/visible.js';
import type { Call } from '../call.js';
import type { Mismatch } from '../constraints/condition.js';
import { stringFormOf } from '../constraints/matching.js';
import type { CheckOutcome, Facts, Failure, Tally } from '../decision.js';
import type { Policy } from '../policy.js';
import type { Rule } from '../rule.js';

/** One check of a call against policy. The pipeline lists them all, and the strictest outcome wins. */
export interface PolicyCheck<Reading = unknown> {
  stage: 'policy';
  name: string;
  /** Does all the work that needs no stored fact. It may run in a worker, so it gives plain data, or nothing to skip. */
  read(call: Call, rule: Rule | undefined, policy: Policy): Reading | undefined;
  /** Completes the check inside the turn, with look-ups only, and adds what it finds to `tally`. */
  weigh(reading: Reading, tally: Tally, facts: Facts, policy: Policy): void;
}

/** A check that needs only the call and its rule. */
export function ruleCheck(
  name: string,
  check: (rule: Rule, call: Call) => CheckOutcome[],
): PolicyCheck<CheckOutcome[]> {
  return {
    stage: 'policy',
    name,
    read: (call, rule) => rule && check(rule, call),
    weigh(outcomes, tally) {
      tally.outcomes.push(...outcomes);
    },
  };
}

export function onMismatch(rule: Rule): Failure['result'] {
  return rule.config.on_mismatch === 'deny' ? 'deny' : 'ask';
}

/** The reason for the store, which holds no argument value, and the one for the live answer, which quotes it. */
export function reasonsOf(lead: string, { problem, culprit }: Mismatch): [stored: string, live: string] {
  const stored = `${lead}: the value ${problem}`;
  return [stored, culprit === undefined ? stored : `${lead}: ${shown(culprit)} ${problem}`];
}

function shown(value: Json): string {
  if (value instanceof JsonNumber) return quoted(value.literal).slice(1, -1);
  return value === null || typeof value === 'boolean' ? String(value) : quoted(stringFormOf(value));
}
