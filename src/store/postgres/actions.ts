import { hash } from 'node:crypto';
import { type ActionRow, actionOf, rowOf, runKeyOf } from '../rows.js';
import type { StoredAction } from '../store.js';
import type { Range, SqlTable } from './mirror.js';
import { decode, encode, encodeKey } from './text.js';

export interface ActionEntry extends Omit<ActionRow, 'actionId'> {
  key: string;
  /** Its place among all asks. Work gives none, since the database numbers them. */
  id?: number;
  /** These two are written for listings to search, and never read. */
  agent?: string;
  runKey?: string | null;
}

export const ACTION_COLUMNS =
  'id, action_id AS key, state, tool, asked_at_ms AS "askedAtMs", expires_at_ms AS "expiresAtMs", body';

const WRITTEN = ['key', 'state', 'tool', 'agent', 'runKey', 'askedAtMs', 'expiresAtMs', 'body'] as const;

export const ACTIONS: SqlTable<ActionEntry> = {
  name: 'actions',
  select: (sql, keys) => sql(`SELECT ${ACTION_COLUMNS} FROM actions WHERE action_id = ANY ($1)`, [keys]),
  remove: (sql, keys) => sql('DELETE FROM actions WHERE action_id = ANY ($1)', [keys]),
  upsert: (sql, rows) =>
    sql(
      `INSERT INTO actions (action_id, state, tool, agent, run_key, asked_at_ms, expires_at_ms, body)
       SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::text[],
         $6::bigint[], $7::bigint[], $8::text[])
       ON CONFLICT (action_id) DO UPDATE SET state = excluded.state, tool = excluded.tool,
         asked_at_ms = excluded.asked_at_ms, expires_at_ms = excluded.expires_at_ms, body = excluded.body`,
      WRITTEN.map((column) => rows.map((row) => row[column])),
    ),
};

/** Whole rows are fetched, because whoever lists ids goes on to read the actions. */
export const OPEN_ACTIONS: Range<ActionEntry> = {
  name: 'open',
  select: (sql, limit) =>
    sql(
      `SELECT ${ACTION_COLUMNS} FROM actions WHERE state IN ('pending', 'allowed')
       ORDER BY expires_at_ms, id LIMIT $1`,
      [limit],
    ),
  holds: ({ state }) => state === 'pending' || state === 'allowed',
  compare: (left, right) => left.expiresAtMs - right.expiresAtMs || placeOf(left) - placeOf(right),
};

export const PENDING_ACTIONS: Range<ActionEntry> = {
  name: 'pending',
  select: (sql, limit) =>
    sql(`SELECT ${ACTION_COLUMNS} FROM actions WHERE state = 'pending' ORDER BY asked_at_ms, id LIMIT $1`, [
      limit,
    ]),
  holds: ({ state }) => state === 'pending',
  compare: (left, right) => left.askedAtMs - right.askedAtMs || placeOf(left) - placeOf(right),
};

export function entryOf(action: StoredAction): ActionEntry {
  const { actionId, tool, ...row } = rowOf(action);
  const { binding } = action;
  return {
    ...row,
    key: encodeKey(actionId),
    tool: encode(tool),
    agent: encode(binding.agent),
    runKey: runDigestOf(binding),
  };
}

export function actionIn({ key, tool, ...row }: ActionEntry): StoredAction {
  return actionOf({ ...row, actionId: decode(key), tool: decode(tool) });
}

/** A digest fits in an index, however long the names are. */
export function runDigestOf(run: Parameters<typeof runKeyOf>[0]): string | null {
  const key = runKeyOf(run);
  return key && digestOfRunKey(key);
}

export function digestOfRunKey(key: string): string {
  return hash('sha256', key, 'base64url');
}

function placeOf({ id = Number.MAX_SAFE_INTEGER }: ActionEntry): number {
  return id;
}
