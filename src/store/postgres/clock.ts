import type { Sql } from './driver.js';

export interface DatabaseClock {
  /** The time that counts. It is taken after the statements that were sent before it have run. */
  read(sql: Sql): Promise<number>;
  /** For a run that only finds out what to fetch. */
  guess(): number;
}

const DATABASE_CLOCK: DatabaseClock = {
  async read(sql) {
    const [row] = await sql<{ nowMs: number }>(
      'SELECT floor(extract(epoch FROM clock_timestamp()) * 1000)::bigint AS "nowMs"',
      [],
    );
    return Number(row?.nowMs);
  },
  guess: Date.now,
};

/** The database's, which all servers share, unless another is given. */
export function databaseClock(given?: () => number): DatabaseClock {
  return given ? { read: (sql) => DATABASE_CLOCK.read(sql).then(given), guess: given } : DATABASE_CLOCK;
}
