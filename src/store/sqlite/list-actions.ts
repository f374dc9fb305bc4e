import type Database from 'better-sqlite3';
import { SallyportError } from '../../wire/errors.js';
import { type ActionRow, actionOf } from '../rows.js';
import type { ActionPage, ActionQuery } from '../store.js';
import { CLOCK_SLACK_MS } from './count-actions.js';
import type { Attempt } from './group-commit.js';

/** A cursor is the last row's id and the id that the window lies above, so that only a first page looks for that. */
const CURSOR = /^(\d{1,15})\.(\d{1,15})$/;

export function prepareListing(
  reader: Database.Database,
  attempt: Attempt,
): (query: ActionQuery) => ActionPage {
  const between = (order: 'ASC' | 'DESC'): Database.Statement<number[], ActionRow & { id: number }> =>
    reader.prepare(
      `SELECT id, action_id AS actionId, state, tool, asked_at_ms AS askedAtMs, expires_at_ms AS expiresAtMs, body
       FROM actions WHERE id > ? AND id < ? AND asked_at_ms >= ? ORDER BY id ${order} LIMIT ?`,
    );
  const pages = { oldest: between('ASC'), newest: between('DESC') };
  const lastBefore = reader
    .prepare<[number], number>('SELECT id FROM actions WHERE asked_at_ms < ? ORDER BY id DESC LIMIT 1')
    .pluck();
  const floorOf = (sinceMs: number): number =>
    sinceMs > 0 ? (attempt(() => lastBefore.get(sinceMs - CLOCK_SLACK_MS)) ?? 0) : 0;

  return ({ first, after, limit, sinceMs = 0 }) => {
    const [last, floor = 0] = after === undefined ? [undefined, floorOf(sinceMs)] : idsIn(after);
    const end = Number.MAX_SAFE_INTEGER;
    const [above, below] = first === 'oldest' ? [last ?? floor, end] : [floor, last ?? end];
    const rows = attempt(() => pages[first].all(above, below, sinceMs, limit + 1));
    const cursor = rows.length > limit ? `${rows[limit - 1]?.id}.${floor}` : undefined;
    return { actions: rows.slice(0, limit).map(actionOf), cursor };
  };
}

function idsIn(cursor: string): number[] {
  const ids = CURSOR.exec(cursor)?.slice(1).map(Number);
  if (!ids) throw new SallyportError('bad_input', 'this cursor is not from a listing of actions');
  return ids;
}
