import { type ActionAddress, save, step } from '../actions.js';
import type { Supervisor } from '../supervisor.js';
import { isWatched } from './watch.js';

interface HangUp extends ActionAddress {
  /** Someone else is waiting in a long poll, which no ask has counted. */
  watched?: boolean;
}

/** A held ask lost its connection. The last one to leave withdraws the action. */
export function hangUp(supervisor: Supervisor, request: HangUp): Promise<void> {
  return supervisor.runWith(request, (turn, action) => {
    if (action.state !== 'pending') return;
    action.waiters -= 1;
    if (action.waiters > 0 || request.watched || isWatched(turn.transaction, action.binding.actionId))
      save(turn, action);
    else step(turn, action, { type: 'withdraw' });
  });
}
