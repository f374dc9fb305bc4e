import type { CheckResult } from '../wire/action.js';
import type { Call, Facts, PolicyDecision } from './decision.js';
import { readCall, weighCall } from './guards/calls.js';
import type { Guard } from './guards/guard-set.js';
import { applyRewrites } from './guards/rewrite.js';
import { drawOf, useOf } from './limits/limit.js';
import type { Policy } from './policy.js';
import {
  approvalSteps,
  argumentSteps,
  callerStep,
  capStep,
  definitionStep,
  passed,
  type Step,
  unlistedStep,
} from './steps.js';

const LISTED = passed('listed');
const ALLOWED = 'allowlisted in tool_gate';

/** The one decision function. It does no I/O, and no clock bears on its answer. */
export function decide(policy: Policy, call: Call, facts: Facts): PolicyDecision {
  return prepare(policy, call)(facts);
}

/** Does at once all that needs no facts, so that only look-ups are left for the transaction. */
export function prepare(policy: Policy, asked: Call): (facts: Facts) => PolicyDecision {
  const { guards } = policy;
  const lures = guards.calls.filter((guard) => guard.isConcealed && guard.appliesTo(asked.tool));
  const mayAsk = policy.mayAsk(asked.caller, asked.tool);
  const rule = mayAsk && lures.length === 0 ? policy.ruleFor(asked.tool) : undefined;
  if (!rule) return prepareUnlisted((mayAsk ? unlistedStep : callerStep)(asked.tool), lures, asked);

  const call = applyRewrites(guards, asked);
  const reading = readCall(guards.calls, call);
  const beforeCaps = argumentSteps(rule, call);
  if (rule.pinned) beforeCaps.push(definitionStep(rule, call));
  const measured = rule.caps.map((cap) => ({ cap, measure: cap.measure(call) }));
  const afterCaps = approvalSteps(rule, call);

  return (facts) => {
    const { steps: guardSteps, ...guarded } = weighCall(guards.calls, reading, facts);
    const steps = [LISTED, ...guardSteps, ...beforeCaps];
    for (const { cap, measure } of measured) {
      const use = useOf(cap, measure, facts.usedOf(cap));
      guarded.caps.push(use);
      if (use.adds === undefined) continue;
      steps.push(capStep(rule, cap, use));
      guarded.draws.push(...drawOf(cap, use));
    }
    steps.push(...afterCaps);
    return Object.assign(verdictOf(steps), guarded);
  };
}

/** A lure is answered like any tool that this caller lacks. Only the checks and the findings tell the truth. */
function prepareUnlisted(refusal: Step, lures: Guard[], call: Call): (facts: Facts) => PolicyDecision {
  if (lures.length === 0) return () => verdictOf([refusal]);
  const reading = readCall(lures, { ...call, mutations: undefined });
  return (facts) => {
    const { steps, ...guarded } = weighCall(lures, reading, facts);
    return { ...verdictOf([refusal]), ...guarded, checks: steps.map(checkOf) };
  };
}

/** The strictest step wins: deny, then ask, then allow. */
function verdictOf(steps: Step[]): PolicyDecision {
  const hindrances = steps.filter((step) => step.result !== 'pass');
  const found = {
    grounds: [...new Set(hindrances.map(({ ground }) => ground))],
    checks: steps.map(checkOf),
    caps: [],
    draws: [],
    findings: [],
    terminatedBy: [],
  };
  if (hindrances.length === 0)
    return {
      decision: 'allow',
      decidedBy: 'allowlist',
      rule: 'listed',
      reason: ALLOWED,
      liveReason: ALLOWED,
      ...found,
    };

  const denial = hindrances.find(({ result }) => result === 'deny');
  if (denial) {
    const { name, ground, reason, liveReason } = denial;
    return {
      decision: 'deny',
      decidedBy: ground === 'unlisted' ? 'allowlist' : 'policy',
      rule: name,
      reason,
      liveReason,
      ...found,
    };
  }

  // An approval overrides every one of these, so the human is told them all.
  const reason = hindrances.map((hindrance) => hindrance.reason).join('; ');
  const liveReason = hindrances.map((hindrance) => hindrance.liveReason).join('; ');
  return { decision: 'ask', decidedBy: 'policy', reason, liveReason, ...found };
}

function checkOf(step: Step): CheckResult {
  return step.result === 'pass' ? step : { name: step.name, result: step.result, detail: step.reason };
}
