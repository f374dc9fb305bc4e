import type { Shelf, View } from '../store/store.js';
import type { FreezeState } from '../wire/operating.js';
import { formatTime } from '../wire/time.js';
import type { Refusal } from './refusals.js';

export interface Freeze {
  /** `cli`, `telegram:<id>` or an operator's name. */
  by: string;
  reason?: string;
  atMs: number;
}

/** One record, which is there while the gate is frozen. Another process may write it at any time. */
export const FREEZE: Shelf<Freeze> = { name: 'freeze' };
export const FREEZE_KEY = 'gate';

export function freezeOf(view: View): Freeze | undefined {
  return view.get(FREEZE, FREEZE_KEY);
}

export function freezeStateOf(freeze: Freeze | undefined): FreezeState {
  if (!freeze) return { frozen: false };
  return { frozen: true, reason: freeze.reason, by: freeze.by, at: formatTime(freeze.atMs) };
}

/** Why nothing may be allowed, approved or consumed now, if nothing may. */
export function haltOf(view: View): Refusal | undefined {
  const freeze = freezeOf(view);
  if (freeze === undefined) return undefined;
  const why = freeze.reason ? `: ${freeze.reason}` : '';
  return {
    rule: 'freeze',
    reason: `tool gate frozen by operator ${freeze.by} since ${formatTime(freeze.atMs)}${why}`,
  };
}
