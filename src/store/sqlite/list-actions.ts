import type Database from 'better-sqlite3';
import { attemptRead } from '../failures.js';
import { type ActionFinder, type ActionIndex, STRETCH_ROWS, type Stretch } from '../listings.js';
import { type ActionRow, actionOf, runKeyOf } from '../rows.js';
import type { ActionCount, ActionQuery } from '../store.js';
import { ACTION_COLUMNS } from './tables.js';

interface Pages {
  page: Database.Statement<[object], ActionRow & { id: number }>;
  stretchEnd: Database.Statement<[object], number>;
}

export function prepareFinder(reader: Database.Database): ActionFinder {
  const pages = { oldest: preparePages(reader, 'ASC'), newest: preparePages(reader, 'DESC') };
  const lastBefore = reader
    .prepare<[number], number>('SELECT id FROM actions WHERE asked_at_ms < ? ORDER BY id DESC LIMIT 1')
    .pluck();
  const count = reader.prepare<[number, number], ActionCount>(
    `SELECT tool, state, count(*) AS count FROM actions WHERE id > ? AND asked_at_ms >= ?
     GROUP BY tool, state ORDER BY tool, state`,
  );
  return {
    count: async (above, sinceMs) => attemptRead(() => count.all(above, sinceMs)),
    lastBefore: async (atMs) => attemptRead(() => lastBefore.get(atMs)),
    edgeOf: async (stretch, query) =>
      attemptRead(() => pages[query.first][stretch.index].stretchEnd.get(termsOf(stretch, query))),
    async find(stretch, query) {
      const rows = attemptRead(() => pages[query.first][stretch.index].page.all(termsOf(stretch, query)));
      return rows.map((row) => ({ id: row.id, action: actionOf(row) }));
    },
  };
}

function termsOf({ above, below }: Stretch, query: ActionQuery): object {
  const { limit, sinceMs = 0, run, state = null, tool = null, agent = null } = query;
  return { above, below, limit, sinceMs, runKey: run ? runKeyOf(run) : null, state, tool, agent };
}

function preparePages(reader: Database.Database, order: 'ASC' | 'DESC'): Record<ActionIndex, Pages> {
  const from = (source: string): Pages => {
    const rows = `FROM actions ${source} id > :above AND id < :below`;
    return {
      page: reader.prepare(
        `SELECT ${ACTION_COLUMNS}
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
