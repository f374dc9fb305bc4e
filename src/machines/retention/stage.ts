import type { Shelf } from '../../store/store.js';
import type { Supervisor } from '../supervisor.js';
import type { Turn } from '../turn.js';

/** How far a pass has come in one stage. */
export interface Position {
  /** Only what is older may go. It is fixed when the pass starts, and moves back to the oldest action that stays. */
  beforeMs: number;
  /** Absent at the start of a stage, and when it is done. */
  after?: string;
}

/** Prunes one batch of one kind of thing. */
export type Stage = (supervisor: Supervisor, position: Position) => Promise<Position>;

/** Small enough that an ask which arrives meanwhile hardly waits. */
export const BATCH = 100;

export function shelfStage<Value>(
  shelf: Shelf<Value>,
  visit: (turn: Turn, record: [key: string, value: Value], beforeMs: number) => void,
): Stage {
  return (supervisor, { beforeMs, after }) =>
    supervisor.runForGate((turn) => {
      const records = turn.transaction.list(shelf, '', BATCH, after);
      for (const record of records) visit(turn, record, beforeMs);
      return { beforeMs, after: records[BATCH - 1]?.[0] };
    });
}
