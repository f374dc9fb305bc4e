import { BACKUP_MARK, BACKUP_MARK_KEY, originOf } from '../../store/backup-mark.js';
import { startClock } from '../../store/clock.js';
import { findAction, step } from '../actions.js';
import { keptCall } from '../approvals/kept-calls.js';
import { adoptPolicy } from '../controls/reload.js';
import type { Supervisor } from '../supervisor.js';
import { beat, closeStranded } from './membership.js';
import { recoverFrom } from './recover.js';

/** Runs at the start. It resumes each prompt whose arguments were kept, and closes those whose arguments are gone. */
export async function reconcile(supervisor: Supervisor): Promise<void> {
  const { isShared } = supervisor.store;
  // The heartbeat comes first, or other replicas would close this one's prompts as those of a retired policy.
  if (isShared) await beat(supervisor);
  const { takenAtMs: lastReceiptMs } = await originOf(supervisor.store);
  await supervisor.write((turn) => {
    if (supervisor.keepsTime) startClock(turn.transaction, lastReceiptMs);
    // The mark is still there if a backup was copied into place without `sallyport restore`.
    const origin = turn.transaction.get(BACKUP_MARK, BACKUP_MARK_KEY);
    if (origin) recoverFrom(turn, origin);
    adoptPolicy(turn);
    if (isShared) return;
    for (const actionId of turn.transaction.pendingActionIds()) {
      const action = findAction(turn, actionId);
      if (action?.state !== 'pending') continue;
      const call = keptCall(turn.transaction, turn.vault, actionId);
      if (call) turn.undo.push(turn.held.hold(actionId, call));
      else step(turn, action, { type: 'interrupt' });
    }
  });
  if (isShared) await closeStranded(supervisor);
}
