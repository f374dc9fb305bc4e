import { type Count, sumCounts } from '../counts.js';
import type { Sql } from './driver.js';
import type { Source } from './mirror.js';

export interface CounterGroup {
  key: string;
  counters: [name: string, count: number][];
}

/** Read without locks, since counting promises no order. */
export const COUNTER_GROUPS: Source<CounterGroup> = {
  name: 'counters',
  select: (sql, groups) =>
    sql(
      `SELECT counter_group AS key, json_agg(json_build_array(name, total) ORDER BY name) AS counters
       FROM (SELECT counter_group, name, sum(count) AS total FROM counters WHERE counter_group = ANY ($1)
             GROUP BY counter_group, name) AS sums
       WHERE total <> 0 GROUP BY counter_group`,
      [groups],
    ),
};

export async function addCounts(sql: Sql, chain: number, counts: Count[]): Promise<void> {
  const sums = sumCounts(counts);
  if (sums.length === 0) return;
  await sql(
    `INSERT INTO counters (chain, counter_group, name, count)
     SELECT $1, * FROM unnest($2::text[], $3::text[], $4::bigint[])
     ON CONFLICT (counter_group, name, chain) DO UPDATE SET count = counters.count + excluded.count`,
    [chain, sums.map(([group]) => group), sums.map(([, name]) => name), sums.map(([, , by]) => by)],
  );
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
