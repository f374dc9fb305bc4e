import { findAction, step } from '../actions.js';
import { keptCall } from '../kept-calls.js';
import type { Supervisor } from '../supervisor.js';

/** Takes up each pending action whose arguments were kept, and closes those whose arguments are gone. */
export function reconcile(supervisor: Supervisor): Promise<void> {
  return supervisor.runForGate((turn) => {
    for (const actionId of turn.transaction.pendingActionIds()) {
      const action = findAction(turn, actionId);
      if (action?.state !== 'pending') continue;
      const call = keptCall(turn.transaction, turn.vault, actionId);
      if (call) turn.undo.push(turn.held.hold(actionId, call));
      else step(turn, action, { type: 'interrupt' });
    }
  });
}
