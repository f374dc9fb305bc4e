import type { View } from '../../store/store.js';
import { findAction, hasLapsed, step } from '../actions.js';
import { keptCall } from '../kept-calls.js';
import { contextOf } from '../snapshots.js';
import type { Supervisor } from '../supervisor.js';

const PAGE = 100;

/**
 * Closes the prompts that no replica can decide, because their policy or their arguments are gone, and says
 * how many. It looks before it locks, so the prompts that stay hold nobody up.
 */
export async function closeStranded(supervisor: Supervisor): Promise<number> {
  const { store } = supervisor;
  const actionIds = await store.read((view) => view.pendingActionIds());
  let closed = 0;
  for (let start = 0; start < actionIds.length; start += PAGE) {
    const page = actionIds.slice(start, start + PAGE);
    const stranded = await store.read((view) => page.filter((id) => isStranded(supervisor, view, id)));
    if (stranded.length === 0) continue;
    closed += await supervisor.runForGate((turn) => {
      for (const actionId of stranded) {
        const action = findAction(turn, actionId);
        if (action?.state === 'pending' && !keptCall(turn.transaction, turn.vault, actionId))
          step(turn, action, { type: 'interrupt' });
      }
      return turn.events.length;
    });
  }
  return closed;
}

function isStranded({ policy, vault }: Supervisor, view: View, actionId: string): boolean {
  const stored = view.action(actionId);
  const call = keptCall(view, vault, actionId);
  if (stored?.state !== 'pending') return false;
  const context = contextOf(stored);
  return !call || !context || hasLapsed(policy, { ...stored, context }, view);
}
