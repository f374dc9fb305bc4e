/** The checks that a decision is made of. Each gives a step; `decide.ts` puts them in order. */

import type { CapUse } from '../wire/action.js';
import { amountOf } from '../wire/amount.js';
import { type Json, JsonNumber } from '../wire/json.js';
import { quoted } from '../wire/visible.js';
import { gravest, type Mismatch } from './constraints/condition.js';
import type { Call, Ground } from './decision.js';
import type { Limit } from './limits/limit.js';
import type { ArgumentRule, Rule } from './rule.js';
import { stringFormOf } from './string-form.js';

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
const MOST_SHOWN = 5;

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

/** Each key of `args`, then `other_args`, then `schema`. */
export function argumentSteps(rule: Rule, call: Call): Step[] {
  const steps = rule.args.map((argument) => argumentStep(rule, argument, call));
  if (rule.onlyArgs) steps.push(otherArgumentsStep(rule, rule.onlyArgs, call));
  if (rule.schema) steps.push(schemaStep(rule, rule.schema(call.args)));
  return steps;
}

function argumentStep(rule: Rule, argument: ArgumentRule, call: Call): Step {
  const { key, name, optional, denies, select, test } = argument;
  const lead = `${MISMATCH} — ${key}`;
  const { values, missing, misshapen } = select(call.args);
  const objection = gravest(values, (value) => {
    const found = test({ value, amount: amountOf(value) }, call);
    return found && { ...found, culprit: found.culprit ?? value };
  });
  const result = objection?.refuses || (misshapen && denies) ? 'deny' : onMismatch(rule);
  if (objection) return hindered(name, result, 'mismatch', ...reasonsOf(lead, objection));
  if (misshapen) return hindered(name, result, 'mismatch', `${lead}: not the list or object that it expects`);
  return missing && !optional ? hindered(name, result, 'mismatch', `${lead}: missing`) : passed(name);
}

function otherArgumentsStep(rule: Rule, named: ReadonlySet<string>, { args }: Call): Step {
  const others = [...(args?.keys() ?? [])].filter((key) => !named.has(key));
  if (others.length === 0) return passed('other_args');
  const lead = `${MISMATCH} — other_args: the rule does not name`;
  const rest = others.length > MOST_SHOWN ? ` and ${others.length - MOST_SHOWN} more` : '';
  const live = `${lead} ${others.slice(0, MOST_SHOWN).map(quoted).join(', ')}${rest}`;
  return hindered('other_args', onMismatch(rule), 'mismatch', `${lead} ${others.length} of them`, live);
}

function schemaStep(rule: Rule, objection: Mismatch | undefined): Step {
  if (!objection) return passed('schema');
  const result = objection.refuses ? 'deny' : onMismatch(rule);
  return hindered('schema', result, 'mismatch', ...reasonsOf(`${MISMATCH} — schema`, objection));
}

export function definitionStep(rule: Rule, { definitionHash }: Call): Step {
  if (definitionHash === rule.config.definition_sha256) return passed('definition');
  const problem = definitionHash
    ? `it hashes to ${definitionHash}, not to the pin`
    : 'the rule pins one, and the call sent none';
  return hindered('definition', onMismatch(rule), 'mismatch', `definition outside the rule — ${problem}`);
}

export function capStep(rule: Rule, cap: Limit, { used, adds, over }: CapUse): Step {
  if (over === '0') return passed(cap.rule);
  const lead = `daily total over the rule — ${cap.label}:`;
  const live = `${lead} ${adds} on top of ${used} allowed today is above ${cap.setting}`;
  return hindered(cap.rule, onMismatch(rule), 'cap', `${lead} this call would exceed ${cap.setting}`, live);
}

/** Thresholds are checked even where every call needs approval, because a grant waives only that approval. */
export function approvalSteps({ config, args }: Rule, call: Call): Step[] {
  const steps: Step[] = [];
  if (config.risk === 'high')
    steps.push(hindered('risk', 'ask', 'approval', 'a high-risk tool always needs approval'));
  else if (config.require_approval)
    steps.push(hindered('require_approval', 'ask', 'approval', 'the rule requires approval'));
  for (const { key, select, reviewAbove } of args) {
    if (!reviewAbove) continue;
    const name = `review_above.${key}`;
    const value = select(call.args).values.find((item) => amountOf(item)?.gt(reviewAbove));
    if (value !== undefined) {
      const objection = { problem: `is above review_above ${reviewAbove.toFixed()}`, culprit: value };
      steps.push(
        hindered(name, 'ask', 'review', ...reasonsOf(`above the review threshold — ${key}`, objection)),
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

function reasonsOf(lead: string, { problem, culprit }: Mismatch): [stored: string, live: string] {
  const stored = `${lead}: the value ${problem}`;
  return [stored, culprit === undefined ? stored : `${lead}: ${shown(culprit)} ${problem}`];
}

function shown(value: Json): string {
  if (value instanceof JsonNumber) return quoted(value.literal).slice(1, -1);
  return value === null || typeof value === 'boolean' ? String(value) : quoted(stringFormOf(value));
}
