import type Database from 'better-sqlite3';
import { SallyportError } from '../../wire/errors.js';
import { type ActionRow, actionOf, runKeyOf } from '../rows.js';
import type { ActionPage, ActionQuery } from '../store.js';
import { CLOCK_SLACK_MS } from './count-actions.js';
import type { Attempt } from './draft.js';

/** A cursor is the last row's id and the id that the window lies above, so that only a first page looks for that. */
const CURSOR = /^(\d{1,15})\.(\d{1,15})$/;

/** The most rows that a filter with no index looks at for one page. */
const STRETCH_ROWS = 2000;

type Source = 'all' | 'pending' | 'run';

interface Pages {
  page: Database.Statement<[object], ActionRow & { id: number }>;
  stretchEnd: Database.Statement<[object], number>;
}

export function prepareListing(
  reader: Database.Database,
  attempt: Attempt,
): (query: ActionQuery) => ActionPage {
  const pages = { oldest: preparePages(reader, 'ASC'), newest: preparePages(reader, 'DESC') };
  const lastBefore = reader
    .prepare<[number], number>('SELECT id FROM actions WHERE asked_at_ms < ? ORDER BY id DESC LIMIT 1')
    .pluck();
  const floorOf = (sinceMs: number): number =>
    sinceMs > 0 ? (attempt(() => lastBefore.get(sinceMs - CLOCK_SLACK_MS)) ?? 0) : 0;

  return ({ first, after, limit, sinceMs = 0, run, state = null, tool = null, agent = null }) => {
    const [last, floor = 0] = after === undefined ? [undefined, floorOf(sinceMs)] : idsIn(after);
    const end = Number.MAX_SAFE_INTEGER;
    const [above, below] = first === 'oldest' ? [last ?? floor, end] : [floor, last ?? end];
    const source = run ? 'run' : state === 'pending' ? 'pending' : 'all';
    const { page, stretchEnd } = pages[first][source];
    const terms = { above, below, sinceMs, runKey: run ? runKeyOf(run) : null, state, tool, agent };

    const isSifted = (tool ?? agent) !== null || (state !== null && source !== 'pending');
    const edge = isSifted ? attempt(() => stretchEnd.get(terms)) : undefined;
    if (edge !== undefined)
      Object.assign(terms, first === 'oldest' ? { below: edge + 1 } : { above: edge - 1 });
    const rows = attempt(() => page.all({ ...terms, limit: limit + 1 }));
    const reached = rows.length > limit ? rows[limit - 1]?.id : edge;
    const cursor = reached === undefined ? undefined : `${reached}.${floor}`;
    return { actions: rows.slice(0, limit).map(actionOf), cursor };
  };
}

function preparePages(reader: Database.Database, order: 'ASC' | 'DESC'): Record<Source, Pages> {
  const from = (source: string): Pages => {
    const rows = `FROM actions ${source} id > :above AND id < :below`;
    return {
      page: reader.prepare(
        `SELECT id, action_id AS actionId, state, tool, asked_at_ms AS askedAtMs, expires_at_ms AS expiresAtMs, body
         ${rows} AND asked_at_ms >= :sinceMs AND state = coalesce(:state, state)
           AND tool = coalesce(:tool, tool) AND agent = coalesce(:agent, agent)
         ORDER BY id ${order} LIMIT :limit`,
      ),
      stretchEnd: reader
        .prepare<[object], number>(
          `SELECT id ${rows} ORDER BY id ${order} LIMIT 1 OFFSET ${STRETCH_ROWS - 1}`,
        )
        .pluck(),
    };
  };
  return {
    all: from('WHERE'),
    pending: from("INDEXED BY pending_actions WHERE state = 'pending' AND"),
    run: from('INDEXED BY run_actions WHERE run_key = :runKey AND'),
  };
}

function idsIn(cursor: string): number[] {
  const ids = CURSOR.exec(cursor)?.slice(1).map(Number);
  if (!ids) throw new SallyportError('bad_input', 'this cursor is not from a listing of actions');
  return ids;
}
