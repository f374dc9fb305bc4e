import { FREEZE, FREEZE_KEY, type Freeze, freezeOf } from '../freeze.js';
import { recordChange } from '../receipts.js';
import type { Supervisor } from '../supervisor.js';

/** Stops every call. Freezing a frozen gate keeps the first reason and time. */
export function freeze(
  supervisor: Supervisor,
  { by, reason }: Pick<Freeze, 'by' | 'reason'>,
): Promise<{ changed: boolean; freeze: Freeze }> {
  return supervisor.runForGate((turn) => {
    const earlier = freezeOf(turn.transaction);
    if (earlier && !earlier.unreadable) return { changed: false, freeze: earlier };
    const frozen = { by, reason, atMs: turn.transaction.nowMs };
    turn.transaction.put(FREEZE, FREEZE_KEY, frozen);
    recordChange(turn, { decision: 'freeze', reason: 'tool gate frozen', operator: by, note: reason });
    return { changed: true, freeze: frozen };
  });
}

export function unfreeze(supervisor: Supervisor, { by }: Pick<Freeze, 'by'>): Promise<{ changed: boolean }> {
  return supervisor.runForGate((turn) => {
    if (!freezeOf(turn.transaction)) return { changed: false };
    turn.transaction.delete(FREEZE, FREEZE_KEY);
    recordChange(turn, { decision: 'unfreeze', reason: 'tool gate unfrozen', operator: by });
    return { changed: true };
  });
}
