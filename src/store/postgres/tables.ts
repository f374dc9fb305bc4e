/** How a batch reads and writes the rows of a PostgreSQL store. Keys are encoded on their way in and out. */

import { hash } from 'node:crypto';
import { SallyportError } from '../../wire/errors.js';
import type { Batch, KeyRange } from '../batch.js';
import type { ActionRow, RecordRow } from '../rows.js';
import type { Sql } from './connections.js';

/** Sorts after every character of encoded text, so it closes the range of a prefix. */
const LAST_CHARACTER = '\u{10ffff}';

const ESCAPE = '\x01';
/** PostgreSQL's text holds no NUL and no lone surrogate. */
const UNFIT = new RegExp(`[\\0${ESCAPE}\\p{Surrogate}${LAST_CHARACTER}]`, 'gu');
const ESCAPED = new RegExp(`${ESCAPE}([0-9a-f]{6})`, 'g');

/** An entry of an index holds about 2,700 bytes, and a longer one would fail its whole batch. */
const MOST_KEY_BYTES = 2500;

/** Escapes what PostgreSQL cannot store. Ordinary text is unchanged, and a prefix stays a prefix. */
export function encode(text: string): string {
  return text.replace(UNFIT, (unfit) => ESCAPE + unfit.codePointAt(0)?.toString(16).padStart(6, '0'));
}

export function decode(text: string): string {
  return text.replace(ESCAPED, (_, digits: string) => String.fromCodePoint(Number.parseInt(digits, 16)));
}

/** `encode` for text that is about to enter an index. */
export function encodeKey(text: string): string {
  const key = encode(text);
  if (Buffer.byteLength(key) <= MOST_KEY_BYTES) return key;
  throw new SallyportError('bad_input', `a name or id passes the store's limit of ${MOST_KEY_BYTES} bytes`);
}

export const ACTION_COLUMNS =
  'id, action_id AS key, state, tool, asked_at_ms AS "askedAtMs", expires_at_ms AS "expiresAtMs", body';

const RECORDS = 'SELECT key, value, expires_at_ms AS "expiresAtMs" FROM records WHERE shelf = $1';
const ACTION_RANGES = {
  open: "state IN ('pending', 'allowed') ORDER BY expires_at_ms, id",
  pending: "state = 'pending' ORDER BY asked_at_ms, id",
};

interface CounterGroup {
  key: string;
  counters: [name: string, count: number][];
}

export async function selectActions(
  sql: Sql,
  which: string[] | 'open' | 'pending',
  limit?: number | null,
): Promise<ActionRow[]> {
  const rows = await (Array.isArray(which)
    ? sql<ActionRow>(`SELECT ${ACTION_COLUMNS} FROM actions WHERE action_id = ANY ($1)`, [which.map(encode)])
    : sql<ActionRow>(`SELECT ${ACTION_COLUMNS} FROM actions WHERE ${ACTION_RANGES[which]} LIMIT $1`, [
        limit,
      ]));
  return rows.map(decodedAction);
}

export function decodedAction(row: ActionRow): ActionRow {
  return { ...row, key: decode(row.key), tool: decode(row.tool) };
}

export async function selectRecords(
  sql: Sql,
  table: string,
  which: string[] | KeyRange,
  limit?: number | null,
): Promise<RecordRow[]> {
  const rows = await (Array.isArray(which)
    ? sql<RecordRow>(`${RECORDS} AND key = ANY ($2)`, [table, which.map(encode)])
    : sql<RecordRow>(`${RECORDS} AND key >= $2 AND key < $3 ORDER BY key LIMIT $4`, [
        table,
        encode(which.from),
        encode(which.prefix) + LAST_CHARACTER,
        limit,
      ]));
  return rows.map((row) => ({ ...row, key: decode(row.key) }));
}

/** Counters are read without locks, since counting promises no order. */
export async function selectCounters(sql: Sql, groups: string[]): Promise<CounterGroup[]> {
  const rows = await sql<CounterGroup>(
    `SELECT counter_group AS key, json_agg(json_build_array(name, total) ORDER BY name) AS counters
     FROM (SELECT counter_group, name, sum(count) AS total FROM counters WHERE counter_group = ANY ($1)
           GROUP BY counter_group, name) AS sums
     WHERE total <> 0 GROUP BY counter_group`,
    [groups.map(encode)],
  );
  return rows.map(({ key, counters }) => ({
    key: decode(key),
    counters: counters.map(([name, count]) => [decode(name), count]),
  }));
}

/** Sends all of a batch's changes at once. */
export function writeBatch(sql: Sql, chain: number, batch: Batch): Promise<unknown> {
  const sent: Promise<unknown>[] = [];
  /** Sends a statement that takes `leading` values and then an array for each column, unless there is no row. */
  function send(statement: string, leading: unknown[], rows: unknown[][]): void {
    const columns = rows[0]?.map((_, column) => rows.map((row) => row[column]));
    if (columns) sent.push(sql(statement, [...leading, ...columns]));
  }
  const keysOf = (keys: Set<string>): unknown[][] => Array.from(keys, (key) => [encode(key)]);

  for (const [table, { removed, written }] of batch.tables) {
    send('DELETE FROM records WHERE shelf = $1 AND key = ANY ($2)', [table], keysOf(removed));
    send(
      `INSERT INTO records (shelf, key, value, expires_at_ms)
       SELECT $1, * FROM unnest($2::text[], $3::text[], $4::bigint[])
       ON CONFLICT (shelf, key) DO UPDATE SET value = excluded.value, expires_at_ms = excluded.expires_at_ms`,
      [table],
      Array.from(written.values(), ({ key, value, expiresAtMs }) => [encode(key), value, expiresAtMs]),
    );
  }
  send('DELETE FROM actions WHERE action_id = ANY ($1)', [], keysOf(batch.actions.removed));
  send(
    `INSERT INTO actions (action_id, state, tool, agent, run_key, asked_at_ms, expires_at_ms, body)
     SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::text[],
       $6::bigint[], $7::bigint[], $8::text[])
     ON CONFLICT (action_id) DO UPDATE SET state = excluded.state, tool = excluded.tool,
       asked_at_ms = excluded.asked_at_ms, expires_at_ms = excluded.expires_at_ms, body = excluded.body`,
    [],
    Array.from(
      batch.actions.written.values(),
      ({ key, state, tool, agent = '', runKey, askedAtMs, expiresAtMs, body }) => [
        encode(key),
        state,
        encode(tool),
        encode(agent),
        runKey && digestOfRunKey(runKey),
        askedAtMs,
        expiresAtMs,
        body,
      ],
    ),
  );
  send(
    `INSERT INTO receipts (chain, sequence, at_ms, body, hash, signature)
     SELECT $1, * FROM unnest($2::bigint[], $3::bigint[], $4::text[], $5::text[], $6::text[])`,
    [chain],
    batch.receipts.map(({ sequence, atMs, body, hash, signature }) => [
      sequence,
      atMs,
      body,
      hash,
      signature,
    ]),
  );
  for (const place of batch.prunedThrough)
    sent.push(sql('DELETE FROM receipts WHERE chain = $1 AND sequence <= $2', [place.chain, place.sequence]));
  send(
    `INSERT INTO counters (chain, counter_group, name, count)
     SELECT $1, * FROM unnest($2::text[], $3::text[], $4::bigint[])
     ON CONFLICT (counter_group, name, chain) DO UPDATE SET count = counters.count + excluded.count`,
    [chain],
    batch.summedCounts().map(([group, name, by]) => [encode(group), encode(name), by]),
  );
  return Promise.all(sent);
}

/** A run's key is stored as a digest, which fits in an index however long the names are. */
export function digestOfRunKey(key: string): string {
  return hash('sha256', key, 'base64url');
}

/** This needs no advisory lock, because all later work already treats these records as gone. */
export async function eraseExpired(sql: Sql, nowMs: number, limit: number): Promise<number> {
  const erased = await sql(
    `DELETE FROM records WHERE ctid = ANY (ARRAY
       (SELECT ctid FROM records WHERE expires_at_ms <= $1 ORDER BY expires_at_ms LIMIT $2 FOR UPDATE SKIP LOCKED))
     RETURNING 1`,
    [nowMs, limit],
  );
  return erased.length;
}

/** Erases rows that cancel out. They are summed once they are locked, so no count is lost to a writer. */
export async function eraseSpentCounters(sql: Sql): Promise<void> {
  await sql(
    `WITH spent AS (
       SELECT counter_group, name FROM counters
       WHERE (counter_group, name) IN (SELECT counter_group, name FROM counters WHERE count <= 0)
       GROUP BY counter_group, name HAVING sum(count) = 0 LIMIT 1000
     ), locked AS (
       SELECT counter_group, name, chain, count
       FROM counters JOIN spent USING (counter_group, name) FOR UPDATE OF counters SKIP LOCKED
     ), summed AS (
       SELECT counter_group, name, array_agg(chain) AS chains FROM locked
       GROUP BY counter_group, name HAVING sum(count) = 0
     )
     DELETE FROM counters USING summed
     WHERE counters.counter_group = summed.counter_group AND counters.name = summed.name AND chain = ANY (chains)`,
    [],
  );
}
