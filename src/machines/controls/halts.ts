import type { StoredAction } from '../../store/store.js';
import type { Binding } from '../../wire/action.js';
import type { Refusal } from '../refusals.js';
import { keyOfRun, lineageOf, RUNS } from '../runs/run.js';
import type { Turn } from '../turn.js';
import { containmentOf } from './containment.js';
import { frozenRefusal } from './freeze.js';

const SHARED_WITH_HALTED_RUN =
  'a run that made this same call is contained or terminated; any other run may ask again under a new action_id';

/** Why this action may not be allowed, approved or consumed now, whatever policy says. */
export function haltOf(turn: Turn, binding: Binding): Refusal | undefined {
  return (
    frozenRefusal(turn.transaction) ?? containedRefusal(turn, binding) ?? terminatedRefusal(turn, binding)
  );
}

/** The gate cannot tell which of the runs that share a permit is consuming it, so a halt of any holds it. */
export function haltOfAction(turn: Turn, { binding, joinedRuns = [] }: StoredAction): Refusal | undefined {
  const own = haltOf(turn, binding);
  if (own) return own;
  const shared = joinedRuns.map((runId) => haltOf(turn, { ...binding, runId })).find(Boolean);
  return shared && { rule: shared.rule, reason: SHARED_WITH_HALTED_RUN };
}

/** The operator's reason stays out of it: the agent that reads this is the one under suspicion. */
function containedRefusal({ transaction }: Turn, binding: Binding): Refusal | undefined {
  const containment = containmentOf(transaction, binding);
  return (
    containment && {
      rule: 'containment',
      reason: `this ${containment.kind} is contained until an operator releases it`,
    }
  );
}

function terminatedRefusal({ transaction }: Turn, binding: Binding): Refusal | undefined {
  const isTerminated = lineageOf(transaction, binding).some(
    (runId) => transaction.get(RUNS, keyOfRun({ caller: binding.caller, runId }))?.isTerminated,
  );
  return isTerminated
    ? { rule: 'terminated', reason: 'this run has been terminated', terminate: true }
    : undefined;
}
