/** What the store keeps of a freeze and of a containment. */

import type { Containable } from '../../wire/choices.js';
import type { RunAddress } from '../runs/run.js';

export interface Freeze {
  /** `cli`, or a person's name. */
  by: string;
  reason?: string;
  atMs: number;
  /** The record is there and makes no sense, so the other fields stand in for it. */
  unreadable?: true;
}

export interface Target {
  kind: Containable;
  id: string;
  /** Holds only for this caller, where '' is the shared token. Absent, it holds for all. */
  caller?: string;
}

/** A freeze of one target, `by` an operator or by the rule of a guard. Each who orders one holds their own. */
export interface Containment extends Target, Freeze {
  /** The run in which a guard ordered it. */
  origin?: RunAddress;
  /** Another containment of its target has been released, so a repeat of that release must not lift this one. */
  mustBeNamed?: true;
}

export function isSound(freeze: Partial<Freeze> | null): boolean {
  return (
    typeof freeze?.by === 'string' &&
    typeof (freeze.reason ?? '') === 'string' &&
    typeof freeze.atMs === 'number' &&
    !Number.isNaN(new Date(freeze.atMs).getTime())
  );
}
