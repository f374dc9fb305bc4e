import { findAction, step } from '../actions.js';
import type { Supervisor } from '../supervisor.js';

/** Closes each pending action whose arguments went with the process that held them. */
export function reconcile(supervisor: Supervisor): Promise<void> {
  return supervisor.runForGate((turn) => {
    for (const actionId of turn.transaction.pendingActionIds()) {
      const action = findAction(turn, actionId);
      if (action && !turn.held.get(actionId)) step(turn, action, { type: 'interrupt' });
    }
  });
}
