/** The checks that stop an action whatever policy says: at its ask, at its approval and at its consume. */

import type { StoredAction } from '../../store/store.js';
import type { Binding } from '../../wire/action.js';
import type { GateCheck } from '../ask/check.js';
import type { Refusal } from '../refusals.js';
import { isTerminated } from '../runs/run.js';
import type { Turn } from '../turn.js';
import { containmentOf } from './containment.js';
import { frozenRefusal } from './freeze.js';

const SHARED_WITH_HALTED_RUN =
  'a run that made this same call is contained or terminated; any other run may ask again under a new action_id';

export const notFrozen: GateCheck = {
  stage: 'gate',
  name: 'freeze',
  isAlwaysShown: true,
  refuse: ({ transaction }) => frozenRefusal(transaction),
};

export const notContained: GateCheck = {
  stage: 'gate',
  name: 'containment',
  isAlwaysShown: true,
  refuse({ transaction }, binding) {
    const kind = containmentOf(transaction, binding)?.kind;
    // The operator's reason is left out, because the agent that reads this is the one under suspicion.
    return kind && { rule: 'containment', reason: `this ${kind} is contained until an operator releases it` };
  },
};

export const notTerminated: GateCheck = {
  stage: 'gate',
  name: 'terminated',
  refuse: ({ transaction }, binding) =>
    isTerminated(transaction, binding)
      ? { rule: 'terminated', reason: 'this run has been terminated', terminate: true }
      : undefined,
};

/** Any run that shares a permit could be the one consuming it, so a halt of any of them stops the action. */
export function haltOfAction(turn: Turn, { binding, joinedRuns = [] }: StoredAction): Refusal | undefined {
  const haltOf = (each: Binding): Refusal | undefined =>
    notFrozen.refuse(turn, each) ?? notContained.refuse(turn, each) ?? notTerminated.refuse(turn, each);
  const own = haltOf(binding);
  if (own) return own;
  const shared = joinedRuns.map((runId) => haltOf({ ...binding, runId })).find(Boolean);
  return shared && { rule: shared.rule, reason: SHARED_WITH_HALTED_RUN };
}
