import type Database from 'better-sqlite3';
import { compareKeys } from '../key-order.js';
import { type ActionRow, actionOf, recordOf } from '../rows.js';
import type { View } from '../store.js';
import type { Attempt } from './draft.js';

/** SQLite plans by the value of a bare `LIMIT ?`, and so would compile the statement again at every use. */
const LIMIT = 'LIMIT 0 + ?';
const UNEXPIRED = '(expires_at_ms IS NULL OR expires_at_ms > ?)';

/** Prepares the queries of one connection, and returns the way to look through it at an instant. */
export function prepareView(database: Database.Database): (attempt: Attempt, nowMs: number) => View {
  const action = database.prepare<[string], ActionRow>(
    `SELECT action_id AS actionId, state, tool, asked_at_ms AS askedAtMs, expires_at_ms AS expiresAtMs, body
     FROM actions WHERE action_id = ?`,
  );
  const overdue = database
    .prepare<[number, number], string>(
      `SELECT action_id FROM actions INDEXED BY open_actions
       WHERE (state = 'pending' OR state = 'allowed') AND expires_at_ms <= ?
       ORDER BY expires_at_ms, id ${LIMIT}`,
    )
    .pluck();
  const pending = database
    .prepare<[], string>(
      `SELECT action_id FROM actions INDEXED BY pending_actions
       WHERE state = 'pending' ORDER BY asked_at_ms, id`,
    )
    .pluck();
  const record = database
    .prepare<[string, string, number], string>(
      `SELECT value FROM records WHERE shelf = ? AND key = ? AND ${UNEXPIRED}`,
    )
    .pluck();
  // No UTF-8 text holds the byte FF, so it sorts after every key with the prefix.
  const records = database.prepare<[string, string, string, number, number], { key: string; value: string }>(
    `SELECT key, value FROM records
     WHERE shelf = ? AND key >= ? AND key < (? || x'ff') AND ${UNEXPIRED} ORDER BY key ${LIMIT}`,
  );

  const counters = database
    .prepare<[string], [string, number]>(
      'SELECT name, count FROM counters WHERE counter_group = ? AND count <> 0 ORDER BY name',
    )
    .raw();

  return (attempt, nowMs) => ({
    nowMs,
    action(actionId) {
      const row = attempt(() => action.get(actionId));
      return row && actionOf(row);
    },
    overdueActionIds: (limit) => attempt(() => overdue.all(nowMs, limit)),
    openActionIds: () => attempt(() => overdue.all(Number.MAX_SAFE_INTEGER, -1)),
    pendingActionIds: () => attempt(() => pending.all()),
    get(shelf, key) {
      const json = attempt(() => record.get(shelf.name, key, nowMs));
      return json === undefined ? undefined : recordOf(shelf, json);
    },
    keys: (shelf, prefix = '', limit = -1) =>
      attempt(() => records.all(shelf.name, prefix, prefix, nowMs, limit)).map(({ key }) => key),
    counters: (group) => attempt(() => counters.all(group)),
    list(shelf, prefix = '', limit = -1, after) {
      const from = after !== undefined && compareKeys(after, prefix) >= 0 ? `${after}\0` : prefix;
      const rows = attempt(() => records.all(shelf.name, from, prefix, nowMs, limit));
      return rows.map(({ key, value }) => [key, recordOf(shelf, value)]);
    },
  });
}
