import pg from 'pg';
import { configOf, endOrCut, failureOf, type Server, type Sql, settingsOf, sqlOn } from './driver.js';

/** Connections for reading and pruning, which so never wait behind a batch. */
export interface Pool {
  sql: Sql;
  /** Lends a connection, on which `work` sees the database at one instant. */
  inSnapshot<Result>(work: (sql: Sql) => Promise<Result>): Promise<Result>;
  end(): Promise<void>;
}

const POOL_SIZE = 4;

export function openPool(server: Server): Pool {
  const clients = new Set<pg.PoolClient>();
  const pool = new pg.Pool({
    ...configOf(server),
    max: POOL_SIZE,
    // A broken connection fails its statements too, and they report it.
    onConnect: (client) => client.on('error', () => {}).query(settingsOf(server)),
  });
  pool.on('error', () => {});
  pool.on('connect', (client) => clients.add(client.once('end', () => clients.delete(client))));

  async function lend<Result>(work: (sql: Sql) => Promise<Result>): Promise<Result> {
    const client = await pool.connect().catch((error: unknown) => Promise.reject(failureOf(error)));
    try {
      const result = await work(sqlOn(client));
      client.release();
      return result;
    } catch (error) {
      client.release(true);
      throw error;
    }
  }

  return {
    sql: (text, values) => lend((sql) => sql(text, values)),
    inSnapshot: (work) =>
      lend(async (sql) => {
        const [, result] = await Promise.all([
          sql('BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY'),
          work(sql),
        ]);
        // The next borrower's statements line up behind this one, so nobody needs to wait for it.
        sql('ROLLBACK').catch(() => {});
        return result;
      }),
    async end() {
      const goodbyes = [...clients].map((client) => new Promise((resolve) => client.once('end', resolve)));
      await endOrCut(Promise.all([pool.end(), ...goodbyes]), clients);
    },
  };
}
