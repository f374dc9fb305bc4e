import type Database from 'better-sqlite3';
import { CLOCK_SLACK_MS } from '../action-pages.js';
import type { ActionCount } from '../store.js';

/** Rows lie in the order in which they were asked, so a walk back from the end finds the window with no index. */
export function prepareCount(reader: Database.Database): (sinceMs: number) => ActionCount[] {
  const count = reader.prepare<[number, number], ActionCount>(
    `SELECT tool, state, count(*) AS count FROM actions
     WHERE id > coalesce((SELECT id FROM actions WHERE asked_at_ms < ? ORDER BY id DESC LIMIT 1), 0)
       AND asked_at_ms >= ?
     GROUP BY tool, state ORDER BY tool, state`,
  );
  return (sinceMs) => count.all(sinceMs - CLOCK_SLACK_MS, sinceMs);
}
