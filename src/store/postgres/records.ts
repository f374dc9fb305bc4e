import { compareKeys } from '../key-order.js';
import type { Sql } from './driver.js';
import type { Range, SqlTable } from './mirror.js';
import { encode, LAST_CHARACTER } from './text.js';

export interface RecordEntry {
  key: string;
  value: string;
  expiresAtMs: number | null;
}

const SELECT = 'SELECT key, value, expires_at_ms AS "expiresAtMs" FROM records WHERE shelf = $1';

export function shelfTable(shelf: string): SqlTable<RecordEntry> {
  return {
    name: `shelf/${shelf}`,
    select: (sql, keys) => sql(`${SELECT} AND key = ANY ($2)`, [shelf, keys]),
    remove: (sql, keys) => sql('DELETE FROM records WHERE shelf = $1 AND key = ANY ($2)', [shelf, keys]),
    upsert: (sql, rows) =>
      sql(
        `INSERT INTO records (shelf, key, value, expires_at_ms)
         SELECT $1, * FROM unnest($2::text[], $3::text[], $4::bigint[])
         ON CONFLICT (shelf, key) DO UPDATE SET value = excluded.value, expires_at_ms = excluded.expires_at_ms`,
        [
          shelf,
          rows.map(({ key }) => key),
          rows.map(({ value }) => value),
          rows.map((row) => row.expiresAtMs),
        ],
      ),
  };
}

/** The records that are live at `nowMs`, and whose keys start with `prefix` and follow `after`. */
export function shelfRange(shelf: string, nowMs: number, prefix: string, after?: string): Range<RecordEntry> {
  const start = encode(prefix);
  // Nothing lies between a key and that key with the lowest character added.
  const next = after === undefined ? start : encode(`${after}\0`);
  const from = compareKeys(next, start) > 0 ? next : start;
  return {
    name: JSON.stringify([start, from]),
    // The clock is read after the rows, so it is `holds` that leaves the expired ones out.
    select: (sql, limit) =>
      sql(`${SELECT} AND key >= $2 AND key < $3 ORDER BY key LIMIT $4`, [
        shelf,
        from,
        start + LAST_CHARACTER,
        limit,
      ]),
    holds: (row) => isLive(row, nowMs) && row.key.startsWith(start) && compareKeys(row.key, from) >= 0,
    compare: (left, right) => compareKeys(left.key, right.key),
  };
}

export function isLive({ expiresAtMs }: RecordEntry, nowMs: number): boolean {
  return expiresAtMs === null || expiresAtMs > nowMs;
}

/** It needs no advisory lock: what it erases is gone already for all work that reads the clock later. */
export async function eraseExpired(sql: Sql, nowMs: number, limit: number): Promise<number> {
  const erased = await sql(
    `DELETE FROM records WHERE ctid = ANY (ARRAY
       (SELECT ctid FROM records WHERE expires_at_ms <= $1 ORDER BY expires_at_ms LIMIT $2 FOR UPDATE SKIP LOCKED))
     RETURNING 1`,
    [nowMs, limit],
  );
  return erased.length;
}
