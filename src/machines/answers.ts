import type { ActionState, Binding } from '../wire/action.js';
import type { Answer } from '../wire/answer.js';
import { formatTime } from '../wire/time.js';
import { type Action, isOpen } from './actions.js';
import type { Refusal } from './refusals.js';

export interface ActionResponse {
  answer: Answer;
  /** The request met a state that it does not fit, and did not do what it asked. */
  refused: boolean;
  /** On an ask whose permit binds other arguments than it gave: those, as JSON text. */
  rewrittenArgs?: string;
  /** On the one response that releases an execution. */
  released?: { binding: Binding; consumedAtMs: number };
}

const DECISIONS: Record<ActionState, Answer['decision']> = {
  pending: 'pending',
  allowed: 'allow',
  consumed: 'allow',
  denied: 'deny',
  expired: 'deny',
};

export function answerFor(action: Action): Answer {
  const { binding, state } = action;
  const { decision, revision, outcome } = action.context;
  const findings = decision.findings?.filter(({ concealed }) => !concealed);
  const path = `/gate/tool-call/${binding.actionId}`;
  return {
    action_id: binding.actionId,
    decision: DECISIONS[state],
    state,
    reason: reasonFor(action),
    args_hash: binding.argsHash,
    policy_hash: binding.policyHash,
    binding_hash: binding.bindingHash,
    decided_by: decision.decidedBy,
    rule: decision.rule,
    note: decision.note,
    findings: findings?.length ? findings : undefined,
    terminate: decision.terminate,
    approval_id: revision > 0 ? binding.actionId : undefined,
    revision: state === 'pending' ? revision : undefined,
    poll: state === 'pending' ? path : undefined,
    consume: isOpen(state) ? `${path}/consume` : undefined,
    expires_at: formatTime(binding.expiresAtMs),
    execution_status: outcome?.status ?? (state === 'consumed' ? 'unreported' : 'not_started'),
    result_hash: outcome?.resultHash,
    completed_at: outcome && formatTime(outcome.completedAtMs),
    execution_evidence: outcome && 'caller_attestation',
  };
}

function reasonFor({ state, context }: Action): string {
  if (state === 'allowed') return `${context.decision.reason}; consume the permit before executing`;
  if (state === 'pending') return `waiting for a human: ${context.decision.reason}`;
  if (state === 'consumed') return 'the permit has been consumed';
  return context.decision.reason;
}

export function accepted(action: Action, changes?: Partial<Answer>): ActionResponse {
  return { answer: Object.assign(answerFor(action), changes), refused: false };
}

/** A refusal always says `deny`, whatever the action's own state, so that it cannot be read as permission to run. */
export function refused(action: Action, refusal?: Refusal): ActionResponse {
  const why = refusal && { rule: refusal.rule, reason: refusal.reason, terminate: refusal.terminate };
  return { answer: { ...answerFor(action), ...why, decision: 'deny', consume: undefined }, refused: true };
}
