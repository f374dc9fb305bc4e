/** The checks of whether a tool may be asked about at all, and of what the guards make of the call. */

import { quoted } from '../../wire/visible.js';
import type { Call } from '../call.js';
import { type CheckOutcome, failed, passed } from '../decision.js';
import { type CallReading, readCall, weighCall } from '../guards/calls.js';
import type { Guard } from '../guards/guard-set.js';
import type { Policy } from '../policy.js';
import type { Rule } from '../rule.js';
import type { PolicyCheck } from './check.js';

const LISTED = passed('listed');

/** Finds the rule that a call falls under. There is none for a tool that its caller lacks, or for a canary tool. */
export function ruleOf(policy: Policy, { caller, tool }: Pick<Call, 'caller' | 'tool'>): Rule | undefined {
  return policy.mayAsk(caller, tool) && canariesFor(policy, tool).length === 0
    ? policy.ruleFor(tool)
    : undefined;
}

function canariesFor({ guards }: Policy, tool: string): Guard[] {
  return guards.calls.filter((guard) => guard.isConcealed && guard.appliesTo(tool));
}

/** A canary tool is answered like any tool that the caller lacks. Only the stored checks and findings reveal it. */
export const listed: PolicyCheck<CheckOutcome> = {
  stage: 'policy',
  name: 'listed',
  read({ caller, tool }, rule, policy) {
    if (rule) return LISTED;
    const [name, problem] = policy.mayAsk(caller, tool)
      ? ['not listed', 'is not in tool_gate.tools — the gate denies by default']
      : ['caller.tools', "is not among this caller's tools"];
    const failure = failed(name, 'deny', 'unlisted', `tool ${quoted(tool)} ${problem}`);
    return { ...failure, isCover: canariesFor(policy, tool).length > 0 };
  },
  weigh(outcome, tally) {
    tally.outcomes.push(outcome);
  },
};

/** Contracts come first, and then the guards in the order of the config. Run budgets are among them. */
export const guards: PolicyCheck<CallReading> = {
  stage: 'policy',
  name: 'guards',
  read(call, rule, policy) {
    if (policy.guards.calls.length === 0) return undefined;
    return rule
      ? readCall(policy.guards.calls, call)
      : readCall(canariesFor(policy, call.tool), { ...call, mutations: undefined });
  },
  weigh: (reading, tally, facts, policy) => weighCall(policy.guards.calls, reading, facts, tally),
};
