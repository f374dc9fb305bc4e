import { recordOf } from '../rows.js';
import type { Table, View } from '../store.js';
import { actionIn, OPEN_ACTIONS, PENDING_ACTIONS } from './actions.js';
import type { Keyed } from './mirror.js';
import type { Overlay } from './overlay.js';
import { isLive, type RecordEntry, shelfRange } from './records.js';
import { decode, encode } from './text.js';

/** A look for overdue actions fetches this many, and this many times more for as long as all are overdue. */
const GROWTH = 16;

export function viewOver(overlay: Overlay, nowMs: number): View {
  const { actions, counters } = overlay;
  const scan = ({ name }: Table<unknown>, prefix = '', limit = Infinity, after?: string): RecordEntry[] =>
    overlay.shelf(name).scan(shelfRange(name, nowMs, prefix, after), limit);

  return {
    nowMs,
    action(actionId) {
      const entry = actions.get(encode(actionId));
      return entry && actionIn(entry);
    },
    overdueActionIds(limit) {
      // The clock is read after the rows, so the query cannot leave out those that are not due.
      for (let size = GROWTH; ; size *= GROWTH) {
        const first = actions.scan(OPEN_ACTIONS, Math.min(size, limit));
        const overdue = first.filter(({ expiresAtMs }) => expiresAtMs <= nowMs);
        if (overdue.length < size) return overdue.map(keyOf);
      }
    },
    openActionIds: () => actions.scan(OPEN_ACTIONS, Infinity).map(keyOf),
    pendingActionIds: () => actions.scan(PENDING_ACTIONS, Infinity).map(keyOf),
    get(shelf, key) {
      const entry = overlay.shelf(shelf.name).get(encode(key));
      return entry && isLive(entry, nowMs) ? recordOf(shelf, entry.value) : undefined;
    },
    list: (shelf, prefix, limit, after) =>
      scan(shelf, prefix, limit, after).map((entry) => [keyOf(entry), recordOf(shelf, entry.value)]),
    keys: (shelf, prefix, limit) => scan(shelf, prefix, limit).map(keyOf),
    counters: (group) =>
      counters.get(encode(group))?.counters.map(([name, count]) => [decode(name), count]) ?? [],
  };
}

function keyOf({ key }: Keyed): string {
  return decode(key);
}
