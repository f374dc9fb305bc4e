/** Connections to PostgreSQL: single sessions for writing and listening, and a pool for reading. */

import { hash } from 'node:crypto';
import pg from 'pg';
import { messageOf, type SallyportError } from '../../wire/errors.js';
import { asSetupError, badSetup, unavailable } from '../failures.js';

export interface Server {
  url: string;
  /** How long a connection may take, and a transaction may idle. The other time-outs follow from it. */
  patienceMs: number;
}

/**
 * Sends a statement at once, without waiting for the answers to earlier ones, so statements that are sent
 * together cost one round trip. They run in order. One with `values` is prepared, once for each connection.
 */
export type Sql = <Row = never>(text: string, values?: unknown[]) => Promise<Row[]>;

const GOODBYE_MS = 1000;

function configOf({ url, patienceMs }: Server): pg.ClientConfig {
  return {
    connectionString: url,
    fallback_application_name: 'sallyport',
    pipeline: true,
    keepAlive: true,
    connectionTimeoutMillis: patienceMs,
    // This catches a server that stops answering. In a pipeline the driver then cuts the connection.
    query_timeout: 2 * patienceMs,
    types: {
      getTypeParser: (type, format) =>
        type === pg.types.builtins.INT8 ? Number : pg.types.getTypeParser(type, format),
    },
  };
}

/** `statement_timeout` is the longer one, so that a lock held by a hung gate delays the others and does not fail them. */
function settingsOf({ patienceMs }: Server): string {
  return `
    SET search_path = sallyport;
    SET synchronous_commit = on;
    SET default_transaction_isolation = 'read committed';
    SET idle_in_transaction_session_timeout = ${patienceMs};
    SET statement_timeout = ${Math.round(1.5 * patienceMs)};
    -- Frees the chain of a server whose machine has vanished.
    SET tcp_keepalives_idle = 30;
    SET tcp_keepalives_interval = 10;
    -- A plan that was prepared while a table was small must not scan it once it is large.
    SET enable_seqscan = off;
    SET jit = off`;
}

function sqlOn(client: pg.ClientBase): Sql {
  return async (text, values) => {
    try {
      return (await client.query({ text, values, name: values && hash('sha1', text) })).rows;
    } catch (error) {
      throw failureOf(error);
    }
  };
}

/** Keeps only the message of a driver's error, because its details can quote rows or hold the password. */
function failureOf(error: unknown): SallyportError {
  return unavailable(messageOf(error instanceof AggregateError ? error.errors[0] : error));
}

/** Waits for connections to close, and cuts them after a while, because a hung server never answers. */
async function endOrCut(ending: Promise<unknown>, clients: Iterable<pg.Client>): Promise<void> {
  const timer = setTimeout(() => {
    for (const client of clients) client.connection.stream.destroy();
  }, GOODBYE_MS);
  await ending;
  clearTimeout(timer);
}

/** Matches URLs like `postgres://user@/db?host=/socket`, which the driver accepts and the URL standard does not. */
const USER_WITHOUT_HOST = /^(\w+:\/\/)[^/?#]*@(?=\/)/;

/** How messages name the database at `url`: by host and name, and never with its password. */
export function nameOfDatabase(url: string): string {
  const parsed = URL.parse(url) ?? URL.parse(url.replace(USER_WITHOUT_HOST, '$1'));
  // A password with a bare `/`, `?` or `#` can still parse, with its pieces taken for the host and the path.
  const isSound =
    parsed &&
    /^postgres(ql)?:\/\//i.test(url) &&
    !`${parsed.pathname}${parsed.search}${parsed.hash}`.includes('@');
  if (isSound)
    return `the PostgreSQL database ${parsed.host || (parsed.searchParams.get('host') ?? '')}${parsed.pathname}`;
  throw badSetup(
    'the variable that `state.url_env` names must hold a URL such as postgres://user:password@host:5432/database, ' +
      'with any of / ? # @ % in the password percent-encoded',
  );
}

/** A connection with one owner, who makes another when it breaks. */
export interface Session {
  sql: Sql;
  isOpen(): boolean;
  onNotification(listener: (payload: string | undefined) => void): void;
  /** Closes the connection. It never fails, and never waits long. */
  end(): Promise<void>;
}

export async function openSession(server: Server): Promise<Session> {
  const client = new pg.Client(configOf(server));
  let isOpen = true;
  client.on('error', () => {
    isOpen = false;
  });
  const session: Session = {
    sql: sqlOn(client),
    isOpen: () => isOpen,
    onNotification: (listener) => client.on('notification', ({ payload }) => listener(payload)),
    async end() {
      isOpen = false;
      await endOrCut(client.end(), [client]);
    },
  };
  try {
    await client.connect();
    await client.query(settingsOf(server));
    return session;
  } catch (error) {
    await session.end();
    throw failureOf(error);
  }
}

/** Connects for one command. A database that is out of reach is then a mistake in the set-up. */
export async function withSession<Result>(
  server: Server,
  work: (sql: Sql) => Promise<Result>,
): Promise<Result> {
  const session = await openSession(server).catch((error: Error) => {
    throw asSetupError(error.cause, nameOfDatabase(server.url));
  });
  return work(session.sql).finally(session.end);
}

/** Separate connections for reading and pruning, so that neither waits behind a batch. */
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
