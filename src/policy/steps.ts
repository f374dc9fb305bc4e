/** The checks that a decision is made of. Each gives a step; `decide.ts` puts them in order. */
import type { CapUse } from '../wire/action.js';
import { amountOf } from '../wire/amount.js';
import { type Json, JsonNumber } from '../wire/json.js';
import { quoted } from '../wire/visible.js';
import type { Cap } from './caps.js';
import type { Objection } from './constraints/condition.js';
import type { ArgumentRule, Rule } from './rule.js';
import { stringFormOf } from './string-form.js';
import type { Call, Ground } from './verdict.js';

/** A check that the call did not pass. */
export interface Hindrance {
  name: string;
  result: 'ask' | 'deny';
  ground: Ground;
  /** Holds no argument value. */
  reason: string;
  liveReason: string;
}

export type Step = { name: string; result: 'pass' } | Hindrance;

const MISMATCH = 'arguments outside the rule';

export function passed(name: string): Step {
  return { name, result: 'pass' };
}

export function callerStep(tool: string): Step {
  return hindered(
    'caller.tools',
    'deny',
    'unlisted',
    `tool ${quoted(tool)} is not among this caller's tools`,
  );
}

export function unlistedStep(tool: string): Step {
  const reason = `tool ${quoted(tool)} is not in tool_gate.tools — the gate denies by default`;
  return hindered('not listed', 'deny', 'unlisted', reason);
}

export function argumentStep(rule: Rule, { key, name, optional, test }: ArgumentRule, call: Call): Step {
  const value = call.args?.get(key);
  if (value === undefined)
    return optional
      ? passed(name)
      : hindered(name, onMismatch(rule), 'mismatch', `${MISMATCH} — ${key}: missing`);
  const objection = test({ value, amount: amountOf(value) }, call);
  if (!objection) return passed(name);
  const result = objection.refuses ? 'deny' : onMismatch(rule);
  return hindered(name, result, 'mismatch', ...reasonsOf(`${MISMATCH} — ${key}`, value, objection));
}

export function definitionStep(rule: Rule, { definitionHash }: Call): Step {
  if (definitionHash === rule.config.definition_sha256) return passed('definition');
  const problem = definitionHash
    ? `it hashes to ${definitionHash}, not to the pin`
    : 'the rule pins one, and the call sent none';
  return hindered('definition', onMismatch(rule), 'mismatch', `definition outside the rule — ${problem}`);
}

export function capStep(rule: Rule, cap: Cap, { used, adds, over }: CapUse): Step {
  if (over === '0') return passed(cap.rule);
  const lead = `daily total over the rule — ${cap.label}:`;
  const live = `${lead} ${adds} on top of ${used} allowed today is above ${cap.setting}`;
  return hindered(cap.rule, onMismatch(rule), 'cap', `${lead} this call would exceed ${cap.setting}`, live);
}

/** A rule that asks about every call has no use for its review thresholds. */
export function approvalSteps({ config, args }: Rule, call: Call): Step[] {
  if (config.risk === 'high')
    return [hindered('risk', 'ask', 'approval', 'a high-risk tool always needs approval')];
  if (config.require_approval)
    return [hindered('require_approval', 'ask', 'approval', 'the rule requires approval')];
  const steps: Step[] = [];
  for (const { key, reviewAbove } of args) {
    if (!reviewAbove) continue;
    const name = `review_above.${key}`;
    const value = call.args?.get(key) ?? null;
    if (amountOf(value)?.gt(reviewAbove)) {
      const objection = { problem: `is above review_above ${reviewAbove.toFixed()}` };
      steps.push(
        hindered(
          name,
          'ask',
          'review',
          ...reasonsOf(`above the review threshold — ${key}`, value, objection),
        ),
      );
    } else steps.push(passed(name));
  }
  return steps;
}

function hindered(
  name: string,
  result: Hindrance['result'],
  ground: Ground,
  reason: string,
  liveReason: string = reason,
): Hindrance {
  return { name, result, ground, reason, liveReason };
}

function onMismatch(rule: Rule): Hindrance['result'] {
  return rule.config.on_mismatch === 'deny' ? 'deny' : 'ask';
}

function reasonsOf(
  lead: string,
  value: Json,
  { problem, culprit }: Objection,
): [stored: string, live: string] {
  return [`${lead}: the value ${problem}`, `${lead}: ${shown(culprit ?? value)} ${problem}`];
}

function shown(value: Json): string {
  if (value instanceof JsonNumber) return quoted(value.literal).slice(1, -1);
  return value === null || typeof value === 'boolean' ? String(value) : quoted(stringFormOf(value));
}
