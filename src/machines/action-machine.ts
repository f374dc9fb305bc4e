import { assign, setup } from 'xstate';
import type { Binding, CapUse, Charge, Outcome, Ruling } from '../wire/action.js';
import type { Finding } from '../wire/finding.js';
import { type Claim, lapseOf, refuseConsume, type Standing } from './refusals.js';

export interface ActionContext {
  binding: Binding;
  ruling: Ruling;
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
  | { type: 'allow'; ruling: Ruling; charges: Charge[] }
  | { type: 'deny'; ruling: Ruling }
  | { type: 'prompt'; reason: string; caps: CapUse[]; findings?: Finding[] }
  | { type: 'approve'; ruling: Ruling; charges: Charge[]; revision: number }
  | { type: 'reject'; ruling: Ruling }
  | { type: 'withdraw' }
  | { type: 'interrupt' }
  | { type: 'expire' }
  | { type: 'restore' }
  | { type: 'revoke'; bindingHash: string }
  | ({ type: 'consume' } & Claim)
  | { type: 'admit'; bindingHash: string; result: ActionContext['result'] }
  | { type: 'complete'; bindingHash: string; outcome: Outcome };

/** Timers do not survive a restore, so every event brings the time with it. */
export type MachineEvent = ActionRequest & Standing;

const WITHDRAWN: Ruling = {
  decidedBy: 'caller',
  rule: 'withdrawn',
  reason: 'the caller hung up before a human decided',
};
const REVOKED: Ruling = { decidedBy: 'caller', rule: 'revoked', reason: 'action revoked before consumption' };
const INTERRUPTED: Ruling = {
  decidedBy: 'policy',
  rule: 'interrupted',
  reason: 'the gate stopped before a human decided',
};
const RESTORED: Ruling = {
  decidedBy: 'policy',
  rule: 'restored',
  reason: 'the gate was restored from a backup, and this call may have run since; check before asking again',
};

const { createMachine } = setup({
  types: { input: {} as Binding, context: {} as ActionContext, events: {} as MachineEvent },
  guards: {
    live: ({ context, event }) => !lapseOf(context.binding, event),
    lapsed: ({ context, event }) => Boolean(lapseOf(context.binding, event)),
    sawThisRevision: ({ context, event }) =>
      event.type === 'approve' && event.revision === context.revision && !lapseOf(context.binding, event),
    sameBinding: ({ context, event }) =>
      'bindingHash' in event && event.bindingHash === context.binding.bindingHash,
    mayConsume: ({ context, event }) => event.type === 'consume' && !refuseConsume(context.binding, event),
    firstResult: ({ context, event }) =>
      event.type === 'admit' && event.bindingHash === context.binding.bindingHash && !context.result,
    firstOutcome: ({ context, event }) =>
      event.type === 'complete' && event.bindingHash === context.binding.bindingHash && !context.outcome,
  },
  actions: {
    settle: assign(({ event }) => ('ruling' in event ? { ruling: event.ruling } : {})),
    charge: assign(({ event }) => ('charges' in event ? { charges: event.charges } : {})),
    end: assign((_, ruling: Ruling) => ({ ruling })),
    lapse: assign(({ context, event }) => ({ ruling: lapseOf(context.binding, event) ?? context.ruling })),
  },
});

const expire = { guard: 'lapsed', target: 'expired', actions: 'lapse' } as const;
const revoke = { guard: 'sameBinding', target: 'denied', actions: { type: 'end', params: REVOKED } } as const;
const restore = { target: 'expired', actions: { type: 'end', params: RESTORED } } as const;

export function initialContext(binding: Binding): ActionContext {
  return { binding, ruling: { reason: '' }, revision: 0, shownCaps: [], charges: [] };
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
            ruling: { reason: event.reason, findings: event.findings },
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
