import { type DOMAttributes, useState } from 'react';

interface RowPage<Row> {
  rows: Row[];
  next?: string;
}

interface SteadyRows<Row> extends RowPage<Row> {
  /** How many rows wait to be shown. */
  unseen: number;
  catchUp: () => void;
  /** For the element around the rows. */
  readerProps: DOMAttributes<HTMLElement>;
}

/**
 * A live page of a list. While somebody points at it or has the keyboard in it, or while `isHeld`, rows
 * change in place but none comes, goes or moves.
 */
export function useSteadyRows<Row>(
  live: RowPage<Row>,
  keyOf: (row: Row) => string,
  isHeld = false,
): SteadyRows<Row> {
  const [isPointedAt, setPointedAt] = useState(false);
  const [hasFocus, setFocus] = useState(false);
  const [shown, setShown] = useState(live);

  const isRead = isHeld || isPointedAt || hasFocus;
  const isBehind = shown.rows !== live.rows || shown.next !== live.next;
  if (isBehind && (!isRead || shown.rows.length === 0)) setShown(live);

  const fresh = new Map(live.rows.map((row) => [keyOf(row), row]));
  const shownKeys = new Set(shown.rows.map(keyOf));
  return {
    rows: shown.rows.map((row) => fresh.get(keyOf(row)) ?? row),
    next: shown.next,
    unseen: live.rows.filter((row) => !shownKeys.has(keyOf(row))).length,
    catchUp: () => setShown(live),
    readerProps: {
      onPointerEnter: () => setPointedAt(true),
      onPointerLeave: () => setPointedAt(false),
      onFocus: ({ target }) => setFocus(target.matches(':focus-visible')),
      onBlur: () => setFocus(false),
    },
  };
}
