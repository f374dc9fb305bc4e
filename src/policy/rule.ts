import Big from 'big.js';
import { byCodePoint } from '../wire/write-json.js';
import { type Cap, capsOf } from './caps.js';
import type { Test } from './constraints/condition.js';
import { compileConstraint } from './constraints/constraint.js';
import type { ToolRule } from './sections/tool-rule.js';

/** One entry of `tool_gate.tools`, ready to decide with. */
export interface Rule {
  /** The scope of its totals and of its queue. */
  key: string;
  risk: ToolRule['risk'];
  /** Whether it pins a definition. */
  pinned: boolean;
  /** Whether deciding needs today's totals. */
  capped: boolean;
  policyHash: string;
  /** The rule as configured. */
  config: ToolRule;
  /** In the order of checking, which is that of their keys. */
  args: ArgumentRule[];
  caps: Cap[];
}

export interface ArgumentRule {
  key: string;
  /** `args.<key>`. */
  name: string;
  optional: boolean;
  test: Test;
  reviewAbove: Big | undefined;
}

export function compileRule(config: ToolRule, policyHash: string): Rule {
  const constraints = Object.entries(config.args ?? {}).sort(([left], [right]) => byCodePoint(left, right));
  const caps = capsOf(constraints, config.max_calls_per_day);
  return {
    key: config.name,
    risk: config.risk,
    pinned: config.definition_sha256 !== undefined,
    capped: caps.length > 0,
    policyHash,
    config,
    args: constraints.map(([key, constraint]) => ({
      key,
      name: `args.${key}`,
      optional: constraint.optional,
      test: compileConstraint(constraint),
      reviewAbove: constraint.review_above === undefined ? undefined : new Big(constraint.review_above),
    })),
    caps,
  };
}
