import type { Table, View } from '../../store/store.js';
import type { FreezeState } from '../../wire/operating.js';
import { formatTime } from '../../wire/time.js';
import { recordChange } from '../receipts.js';
import type { Refusal } from '../refusals.js';
import type { Supervisor } from '../supervisor.js';
import { type Freeze, readHold } from './holds.js';

/** This table has one record while the gate is frozen. Another process may write it at any time. */
export const FREEZE: Table<Freeze> = { name: 'freeze' };
export const FREEZE_KEY = 'gate';

const UNREADABLE = 'the freeze record cannot be read; `freeze` or `unfreeze` replaces it';

export function freezeOf(view: View): Freeze | undefined {
  return readHold(view, FREEZE, FREEZE_KEY, UNREADABLE);
}

export function freezeStateOf(freeze: Freeze | undefined): FreezeState {
  if (!freeze) return { frozen: false };
  return { frozen: true, reason: freeze.reason, by: freeze.by, at: formatTime(freeze.atMs) };
}

export function frozenRefusal(view: View): Refusal | undefined {
  const freeze = freezeOf(view);
  if (freeze === undefined) return undefined;
  if (freeze.unreadable) return { rule: 'freeze', reason: UNREADABLE };
  const why = freeze.reason ? `: ${freeze.reason}` : '';
  return {
    rule: 'freeze',
    reason: `tool gate frozen by operator ${freeze.by} since ${formatTime(freeze.atMs)}${why}`,
  };
}

/** Stops every call. Freezing a frozen gate keeps the first reason and time. */
export function freeze(
  supervisor: Supervisor,
  { by, reason }: Pick<Freeze, 'by' | 'reason'>,
): Promise<{ changed: boolean; freeze: Freeze }> {
  return supervisor.write((turn) => {
    const earlier = freezeOf(turn.transaction);
    if (earlier && !earlier.unreadable) return { changed: false, freeze: earlier };
    const frozen = { by, reason, atMs: turn.transaction.nowMs };
    turn.transaction.put(FREEZE, FREEZE_KEY, frozen);
    recordChange(turn, { decision: 'freeze', reason: 'tool gate frozen', operator: by, note: reason });
    return { changed: true, freeze: frozen };
  });
}

export function unfreeze(supervisor: Supervisor, { by }: Pick<Freeze, 'by'>): Promise<{ changed: boolean }> {
  return supervisor.write((turn) => {
    if (!freezeOf(turn.transaction)) return { changed: false };
    turn.transaction.delete(FREEZE, FREEZE_KEY);
    recordChange(turn, { decision: 'unfreeze', reason: 'tool gate unfrozen', operator: by });
    return { changed: true };
  });
}
