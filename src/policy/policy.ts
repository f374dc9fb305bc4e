import { hashJson } from '../wire/hash.js';
import { parseJson } from '../wire/parse-json.js';
import type { Config } from './config-schema.js';
import { compileRule, type Rule } from './rule.js';
import { durationMs } from './yaml/fields.js';

export type { Rule } from './rule.js';

/** A config, ready to decide with. */
export interface Policy {
  /** The time from an ask in which it must be both decided and consumed. */
  approvalWindowMs: number;
  /** Their names. */
  operators: string[];
  ruleFor(tool: string): Rule | undefined;
  /** The policy hash of every tool that has no rule. */
  unlistedHash: string;
}

export function compilePolicy({ tool_gate: gate, timeouts, operators, telegram }: Config): Policy {
  const approvalWindowMs = durationMs(timeouts.operator_approval);
  const names = operators.map(({ name }) => name);
  // A permit must not outlive a change in who may approve, or in how long an approval lasts.
  const approvals = hashOf({
    approvalWindowMs,
    operators: names.toSorted(),
    chat: telegram?.chat_id,
    users: telegram?.security.allowed_users.toSorted(),
  });
  const listed = gate.enabled ? gate.tools : [];
  const rules = new Map(listed.map((rule) => [rule.name, compileRule(rule, hashOf({ approvals, rule }))]));
  return {
    approvalWindowMs,
    operators: names,
    ruleFor: (tool) => rules.get(tool),
    unlistedHash: hashOf({ approvals }),
  };
}

/** It covers only what applies to this tool, so that an edit for one tool leaves others' permits valid. */
export function policyHashFor(policy: Policy, tool: string): string {
  return policy.ruleFor(tool)?.policyHash ?? policy.unlistedHash;
}

/** Canonical, so that the order of keys in the file does not count. */
function hashOf(data: object): string {
  return hashJson(parseJson(JSON.stringify(data)));
}
