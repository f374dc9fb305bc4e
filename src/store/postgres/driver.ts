import { hash } from 'node:crypto';
import pg from 'pg';
import { messageOf, type SallyportError } from '../../wire/errors.js';
import { unavailable } from '../failures.js';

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

export function configOf({ url, patienceMs }: Server): pg.ClientConfig {
  return {
    connectionString: url,
    fallback_application_name: 'sallyport',
    pipeline: true,
    keepAlive: true,
    connectionTimeoutMillis: patienceMs,
    // For a server that says nothing at all. In a pipeline the driver then cuts the connection.
    query_timeout: 2 * patienceMs,
    types: {
      getTypeParser: (type, format) =>
        type === pg.types.builtins.INT8 ? Number : pg.types.getTypeParser(type, format),
    },
  };
}

/** A wait for a lock outlasts the idle transaction of a hung server, which then only delays the others. */
export function settingsOf({ patienceMs }: Server): string {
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

export function sqlOn(client: pg.ClientBase): Sql {
  return async (text, values) => {
    try {
      return (await client.query({ text, values, name: values && hash('sha1', text) })).rows;
    } catch (error) {
      throw failureOf(error);
    }
  };
}

/** The driver's error is left behind: its details can quote rows, or hold the connection and its password. */
export function failureOf(error: unknown): SallyportError {
  return unavailable(messageOf(error instanceof AggregateError ? error.errors[0] : error));
}

/** A server that hangs never answers a goodbye. */
export async function endOrCut(ending: Promise<unknown>, clients: Iterable<pg.Client>): Promise<void> {
  const timer = setTimeout(() => {
    for (const client of clients) client.connection.stream.destroy();
  }, GOODBYE_MS);
  await ending;
  clearTimeout(timer);
}
