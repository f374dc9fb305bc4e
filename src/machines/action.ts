import { assign, setup } from 'xstate';
import type { Binding, CapUse, Charge, Decision, Outcome } from '../wire/action.js';
import type { Finding } from '../wire/finding.js';

export interface ActionContext {
  binding: Binding;
  decision: Decision;
  /** How often a human has been shown the action. */
  revision: number;
  /** The caps as that human last saw them. */
  shownCaps: CapUse[];
  /** What the permit added to totals. */
  charges: Charge[];
  outcome?: Outcome;
  /** What the result guards made of its result. */
  result?: { verdict: string; findings: Finding[] };
}

export type ActionRequest =
  | { type: 'allow'; decision: Decision; charges: Charge[] }
  | { type: 'deny'; decision: Decision }
  | { type: 'prompt'; reason: string; caps: CapUse[]; findings?: Finding[] }
  | { type: 'approve'; decision: Decision; charges: Charge[]; revision: number }
  | { type: 'reject'; decision: Decision }
  | { type: 'withdraw' }
  | { type: 'interrupt' }
  | { type: 'expire' }
  | { type: 'restore' }
  | { type: 'revoke'; bindingHash: string }
  | ({ type: 'consume' } & Claim)
  | { type: 'admit'; bindingHash: string; result: ActionContext['result'] }
  | { type: 'complete'; bindingHash: string; outcome: Outcome };

/** Timers do not survive a restore, so every event brings the time with it. */
export type MachineEvent = ActionRequest & Circumstances;

const WITHDRAWN: Decision = {
  decidedBy: 'caller',
  rule: 'withdrawn',
  reason: 'the caller hung up before a human decided',
};
const REVOKED: Decision = {
  decidedBy: 'caller',
  rule: 'revoked',
  reason: 'action revoked before consumption',
};
const INTERRUPTED: Decision = {
  decidedBy: 'policy',
  rule: 'interrupted',
  reason: 'the gate stopped before a human decided',
};
const RESTORED: Decision = {
  decidedBy: 'policy',
  rule: 'restored',
  reason: 'the gate was restored from a backup, and this call may have run since; check before asking again',
};

const { createMachine } = setup({
  types: { input: {} as Binding, context: {} as ActionContext, events: {} as MachineEvent },
  guards: {
    live: ({ context, event }) => !expiryOf(context.binding, event),
    hasExpired: ({ context, event }) => Boolean(expiryOf(context.binding, event)),
    sawThisRevision: ({ context, event }) =>
      event.type === 'approve' && event.revision === context.revision && !expiryOf(context.binding, event),
    sameBinding: ({ context, event }) =>
      'bindingHash' in event && event.bindingHash === context.binding.bindingHash,
    mayConsume: ({ context, event }) => event.type === 'consume' && !refuseConsume(context.binding, event),
    firstResult: ({ context, event }) =>
      event.type === 'admit' && event.bindingHash === context.binding.bindingHash && !context.result,
    firstOutcome: ({ context, event }) =>
      event.type === 'complete' && event.bindingHash === context.binding.bindingHash && !context.outcome,
  },
  actions: {
    settle: assign(({ event }) => ('decision' in event ? { decision: event.decision } : {})),
    charge: assign(({ event }) => ('charges' in event ? { charges: event.charges } : {})),
    end: assign((_, decision: Decision) => ({ decision })),
    expiry: assign(({ context, event }) => ({
      decision: expiryOf(context.binding, event) ?? context.decision,
    })),
  },
});

const expire = { guard: 'hasExpired', target: 'expired', actions: 'expiry' } as const;
const revoke = { guard: 'sameBinding', target: 'denied', actions: { type: 'end', params: REVOKED } } as const;
const restore = { target: 'expired', actions: { type: 'end', params: RESTORED } } as const;

export function initialContext(binding: Binding): ActionContext {
  return { binding, decision: { reason: '' }, revision: 0, shownCaps: [], charges: [] };
}

/** The life of one action. Nothing else changes an action's state. */
export const actionMachine = createMachine({
  id: 'action',
  context: ({ input }) => initialContext(input),
  initial: 'pending',
  states: {
    pending: {
      description: 'Policy or a human has yet to decide.',
      on: {
        allow: { guard: 'live', target: 'allowed', actions: ['settle', 'charge'] },
        deny: { target: 'denied', actions: 'settle' },
        prompt: {
          guard: 'live',
          actions: assign(({ context, event }) => ({
            decision: { reason: event.reason, findings: event.findings },
            revision: context.revision + 1,
            shownCaps: event.caps,
          })),
        },
        approve: { guard: 'sawThisRevision', target: 'allowed', actions: ['settle', 'charge'] },
        reject: { target: 'denied', actions: 'settle' },
        withdraw: { target: 'denied', actions: { type: 'end', params: WITHDRAWN } },
        interrupt: { target: 'expired', actions: { type: 'end', params: INTERRUPTED } },
        revoke,
        expire,
        restore,
      },
    },
    allowed: {
      description: 'One permit waits to be consumed.',
      on: { consume: { guard: 'mayConsume', target: 'consumed' }, revoke, expire, restore },
    },
    consumed: {
      description: 'The one execution has been released.',
      on: {
        admit: { guard: 'firstResult', actions: assign({ result: ({ event }) => event.result }) },
        complete: { guard: 'firstOutcome', actions: assign({ outcome: ({ event }) => event.outcome }) },
      },
    },
    denied: { description: 'Refused, revoked or withdrawn.', type: 'final' },
    expired: { description: 'Its time ran out, or its policy changed.', type: 'final' },
  },
});

/** What the world looks like when an event arrives. */
export interface Circumstances {
  nowMs: number;
  /** Whether the policy, the caller and the approver behind the action are still in force. */
  policyHolds: boolean;
}

/** An attempt to consume a permit. */
export interface Claim {
  bindingHash: string;
  precondition?: string;
  argsHash?: string;
  /** Set by the engine while the action is frozen, contained or terminated. */
  halt?: Refusal;
}

/** Why a request changed nothing. */
export interface Refusal {
  rule?: string;
  reason: string;
  terminate?: true;
}

const EXPIRED: Decision = { decidedBy: 'policy', rule: 'expired', reason: 'the approval window has closed' };
export const POLICY_CHANGED: Decision = {
  decidedBy: 'policy',
  rule: 'policy_changed',
  reason: 'the policy behind this action has changed; ask again under a new action_id',
};
const PRECONDITION_FAILED: Refusal = {
  rule: 'precondition_failed',
  reason: 'the target is not in the state that was approved; a changed target needs a new approval',
};
const WRONG_ARGS: Refusal = {
  rule: 'args_hash',
  reason: 'this permit is for the arguments in the answer to the ask; run those, and send their args_hash',
};
export const ALREADY_CONSUMED: Refusal = {
  rule: 'already_consumed',
  reason: 'the permit is already consumed',
};
export const WRONG_BINDING: Refusal = {
  rule: 'wrong_binding',
  reason: 'binding_hash is not the binding of this action',
};

/** Why an open action can go no further, if it cannot. */
export function expiryOf(binding: Binding, { nowMs, policyHolds }: Circumstances): Decision | undefined {
  if (nowMs >= binding.expiresAtMs) return EXPIRED;
  if (!policyHolds) return POLICY_CHANGED;
  return undefined;
}

/** Why this permit cannot be consumed now, if it cannot. */
export function refuseConsume(binding: Binding, claim: Claim & Circumstances): Refusal | undefined {
  const expiry = expiryOf(binding, claim);
  if (expiry) return expiry;
  if (claim.bindingHash !== binding.bindingHash) return WRONG_BINDING;
  if ((binding.askedHash || claim.argsHash) && claim.argsHash !== binding.argsHash) return WRONG_ARGS;
  if (claim.halt) return claim.halt;
  if (binding.precondition && claim.precondition !== binding.precondition) return PRECONDITION_FAILED;
  return undefined;
}
