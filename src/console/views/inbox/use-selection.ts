import { useState } from 'react';
import type { Approval } from './decisions.js';

interface Selection {
  /** The approvals, less those decided here that the list has yet to drop. */
  waiting: Approval[];
  selected?: Approval;
  /** The selected call, when it has ended by another hand or by the clock. */
  departedId?: string;
  select: (index: number) => void;
  move: (step: 1 | -1) => void;
  /** The operator has decided this call, so the next may take its place. */
  settle: (actionId: string) => void;
}

/** The selection follows an id, never a position, and passes to another call only by the operator's act. */
export function useSelection(approvals: Approval[]): Selection {
  const [place, setPlace] = useState<{ id?: string; index: number }>({ index: 0 });
  const [settledIds, setSettledIds] = useState<string[]>([]);
  const waiting = approvals.filter(({ action_id }) => !settledIds.includes(action_id));
  const found = waiting.findIndex(({ action_id }) => action_id === place.id);

  function select(wanted: number): void {
    const index = Math.max(Math.min(wanted, waiting.length - 1), 0);
    setPlace({ id: waiting[index]?.action_id, index });
  }

  if (waiting.length === 0) {
    if (place.id !== undefined) select(0);
  } else if (place.id === undefined || settledIds.includes(place.id)) select(place.index);
  else if (found >= 0 && found !== place.index) select(found);

  return {
    waiting,
    selected: waiting[found],
    departedId: found < 0 ? place.id : undefined,
    select,
    // The call after a departed one has moved up into its place.
    move: (step) => select(found < 0 && step > 0 ? place.index : place.index + step),
    settle: (actionId) =>
      setSettledIds((ids) => [
        ...ids.filter((id) => approvals.some((each) => each.action_id === id)),
        actionId,
      ]),
  };
}
