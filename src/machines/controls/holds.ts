/** What the store keeps of a freeze and of a containment. */

import type { Table, View } from '../../store/store.js';
import type { Containable } from '../../wire/choices.js';
import { SallyportError } from '../../wire/errors.js';
import type { RunAddress } from '../runs/run.js';

export interface Freeze {
  /** `cli`, or a person's name. */
  by: string;
  reason?: string;
  atMs: number;
  /** The stored record cannot be read, so the other fields are placeholders. */
  unreadable?: true;
}

export interface Target {
  kind: Containable;
  id: string;
  /** The one caller that is affected, where '' is the shared token. If absent, every caller is. */
  caller?: string;
}

/** A freeze of one target, ordered `by` an operator or a guard's rule. Each of them has a separate record. */
export interface Containment extends Target, Freeze {
  /** The run in which a guard ordered it. */
  origin?: RunAddress;
  /** Set once another containment of this target is released, so that repeating that release does not lift this one. */
  mustBeNamed?: true;
}

/** Reads a freeze or a containment. A record that cannot be read still holds, with `advice` as its reason. */
export function readHold(view: View, table: Table<Freeze>, key: string, advice: string): Freeze | undefined {
  try {
    const hold = view.get(table, key);
    if (hold === undefined || isSound(hold)) return hold;
  } catch (error) {
    if (!(error instanceof SallyportError)) throw error;
  }
  return { by: 'unknown', reason: advice, atMs: view.nowMs, unreadable: true };
}

function isSound(freeze: Partial<Freeze> | null): boolean {
  return (
    typeof freeze?.by === 'string' &&
    typeof (freeze.reason ?? '') === 'string' &&
    typeof freeze.atMs === 'number' &&
    !Number.isNaN(new Date(freeze.atMs).getTime())
  );
}
