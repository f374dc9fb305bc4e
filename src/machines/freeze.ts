import type { Shelf, View } from '../store/store.js';
import { SallyportError } from '../wire/errors.js';
import type { FreezeState } from '../wire/operating.js';
import { formatTime } from '../wire/time.js';
import type { Refusal } from './refusals.js';

export interface Freeze {
  /** `cli`, `telegram:<id>` or an operator's name. */
  by: string;
  reason?: string;
  atMs: number;
  /** The record is there and makes no sense, so the other fields stand in for it. */
  unreadable?: true;
}

/** One record, which is there while the gate is frozen. Another process may write it at any time. */
export const FREEZE: Shelf<Freeze> = { name: 'freeze' };
export const FREEZE_KEY = 'gate';

const UNREADABLE = 'the freeze record cannot be read; `freeze` or `unfreeze` replaces it';

/** A record that cannot be read counts as a freeze. */
export function freezeOf(view: View): Freeze | undefined {
  try {
    const freeze = view.get(FREEZE, FREEZE_KEY);
    if (freeze === undefined || isSound(freeze)) return freeze;
  } catch (error) {
    if (!(error instanceof SallyportError)) throw error;
  }
  return { by: 'unknown', reason: UNREADABLE, atMs: view.nowMs, unreadable: true };
}

export function isSound(freeze: Partial<Freeze> | null): boolean {
  return (
    typeof freeze?.by === 'string' &&
    typeof (freeze.reason ?? '') === 'string' &&
    typeof freeze.atMs === 'number' &&
    !Number.isNaN(new Date(freeze.atMs).getTime())
  );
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
