import Big from 'big.js';
import { compileSelector } from '../../wire/selector.js';
import type { ToolRule } from '../config/tool-rule.js';
import { keyOfRule } from '../config/tool-rule.js';
import type { Constraint } from '../constraints/constraint.js';
import type { Limit } from './limit.js';
import { countCalls, counterOf, sumArgument } from './limit.js';

/** The limits that `max_per_day` and `max_calls_per_day` set on the tools that a rule `covers`. */
export function dailyCapsOf(
  rule: ToolRule,
  constraints: [string, Constraint][],
  covers: Limit['covers'],
): Limit[] {
  const common = { period: 'day', covers, pool: rule.match, owner: keyOfRule(rule) } as const;
  const caps: Limit[] = [];
  for (const [key, { max_per_day: max, optional }] of constraints) {
    if (max === undefined) continue;
    caps.push({
      ...common,
      rule: `max_per_day.${key}`,
      counter: counterOf(key),
      max: new Big(max),
      label: key,
      setting: `max_per_day ${max}`,
      measure: sumArgument(compileSelector(key), { isOptional: optional }),
    });
  }
  if (rule.max_calls_per_day !== undefined) {
    caps.push({
      ...common,
      rule: 'max_calls_per_day',
      counter: 'calls',
      max: new Big(rule.max_calls_per_day),
      label: 'calls',
      setting: `max_calls_per_day ${rule.max_calls_per_day}`,
      measure: countCalls,
    });
  }
  return caps;
}
