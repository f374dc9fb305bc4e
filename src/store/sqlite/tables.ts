/** How a batch reads and writes the rows of a SQLite store. */

import type Database from 'better-sqlite3';
import type { Batch, Source } from '../batch.js';
import type { Attempt } from '../failures.js';
import type { ActionRow, RecordRow } from '../rows.js';
import { prepareReceiptWriting } from './receipts.js';

export const ACTION_COLUMNS =
  'id, action_id AS key, state, tool, asked_at_ms AS askedAtMs, expires_at_ms AS expiresAtMs, body';

/** SQLite plans by the value of a bare `LIMIT ?`, and so would compile the statement again at every use. */
const LIMIT = 'LIMIT 0 + ?';
const RECORDS = 'SELECT key, value, expires_at_ms AS expiresAtMs FROM records WHERE shelf = ?';

export function prepareSource(database: Database.Database): (attempt: Attempt) => Source {
  const selectActions = (rest: string): Database.Statement<unknown[], ActionRow> =>
    database.prepare(`SELECT ${ACTION_COLUMNS} FROM actions ${rest}`);
  const action = selectActions('WHERE action_id = ?');
  const actions = {
    open: selectActions(
      `INDEXED BY open_actions WHERE state = 'pending' OR state = 'allowed' ORDER BY expires_at_ms, id ${LIMIT}`,
    ),
    pending: selectActions(
      `INDEXED BY pending_actions WHERE state = 'pending' ORDER BY asked_at_ms, id ${LIMIT}`,
    ),
  };
  const record = database.prepare<unknown[], RecordRow>(`${RECORDS} AND key = ?`);
  // No UTF-8 text holds the byte FF, so it sorts after every key with the prefix.
  const records = database.prepare<unknown[], RecordRow>(
    `${RECORDS} AND key >= ? AND key < (? || x'ff') ORDER BY key ${LIMIT}`,
  );
  const counters = database
    .prepare<[string], [string, number]>(
      'SELECT name, count FROM counters WHERE counter_group = ? AND count <> 0 ORDER BY name',
    )
    .raw();
  const limitOf = (size: number): number => (size < Number.MAX_SAFE_INTEGER ? size : -1);

  return (attempt) => ({
    action: (actionId) => attempt(() => action.get(actionId)),
    actions: (which, size) => attempt(() => actions[which].all(limitOf(size))),
    record: (table, key) => attempt(() => record.get(table, key)),
    records: (table, { prefix, from }, size) =>
      attempt(() => records.all(table, from, prefix, limitOf(size))),
    counters: (group) => attempt(() => counters.all(group)),
  });
}

/** Returns the way to write a batch's changes, inside the transaction that it was read in. */
export function prepareWriting(writer: Database.Database): (batch: Batch) => void {
  const insertAction = writer.prepare(
    `INSERT INTO actions (action_id, state, tool, agent, run_key, asked_at_ms, expires_at_ms, body)
     VALUES (?, ?, ?, ?, ?, ?, ?, ?)`,
  );
  const updateAction = writer.prepare(
    'UPDATE actions SET state = ?, tool = ?, asked_at_ms = ?, expires_at_ms = ?, body = ? WHERE id = ?',
  );
  const deleteAction = writer.prepare('DELETE FROM actions WHERE action_id = ?');
  const putRecord = writer.prepare(
    `INSERT INTO records (shelf, key, value, expires_at_ms) VALUES (?, ?, ?, ?)
     ON CONFLICT (shelf, key) DO UPDATE SET value = excluded.value, expires_at_ms = excluded.expires_at_ms`,
  );
  const deleteRecord = writer.prepare('DELETE FROM records WHERE shelf = ? AND key = ?');
  const addCount = writer.prepare(
    `INSERT INTO counters (counter_group, name, count) VALUES (?, ?, ?)
     ON CONFLICT (counter_group, name) DO UPDATE SET count = count + excluded.count`,
  );
  const dropZero = writer.prepare('DELETE FROM counters WHERE counter_group = ? AND name = ? AND count = 0');
  const writeReceipts = prepareReceiptWriting(writer);

  return (batch) => {
    for (const key of batch.actions.removed) deleteAction.run(key);
    for (const {
      id,
      key,
      state,
      tool,
      agent,
      runKey,
      askedAtMs,
      expiresAtMs,
      body,
    } of batch.actions.written.values()) {
      if (id === undefined) insertAction.run(key, state, tool, agent, runKey, askedAtMs, expiresAtMs, body);
      else updateAction.run(state, tool, askedAtMs, expiresAtMs, body, id);
    }
    for (const [table, { removed, written }] of batch.tables) {
      for (const key of removed) deleteRecord.run(table, key);
      for (const { key, value, expiresAtMs } of written.values())
        putRecord.run(table, key, value, expiresAtMs);
    }
    for (const [group, name, by] of batch.summedCounts()) {
      addCount.run(group, name, by);
      if (by < 0) dropZero.run(group, name);
    }
    writeReceipts(batch);
  };
}
