import { asSetupError } from '../failures.js';
import { nameOfDatabase } from './address.js';
import type { Sql } from './driver.js';
import { identityOf } from './identify.js';
import { listChains } from './receipts.js';
import { openSession } from './session.js';
import { leaseIdOf } from './writer.js';

export interface Survey {
  /** If not, the database is empty. Any other database is refused. */
  hasStore: boolean;
  /** How many servers are connected to it. */
  serverCount: number;
}

/** Looks at a database, and changes nothing. */
export async function survey(url: string, masterKey: Uint8Array): Promise<Survey> {
  const name = nameOfDatabase(url);
  const session = await openSession({ url, patienceMs: 5000 }).catch((error: Error) => {
    throw asSetupError(error.cause, name);
  });
  try {
    const hasStore = (await identityOf(session.sql, name, masterKey)) !== undefined;
    return { hasStore, serverCount: hasStore ? await countLeases(session.sql) : 0 };
  } finally {
    await session.end();
  }
}

async function countLeases(sql: Sql): Promise<number> {
  const lockIds = (await listChains(sql)).map(leaseIdOf);
  const leases = await sql(
    `SELECT FROM pg_locks JOIN pg_database ON pg_database.oid = database
     WHERE locktype = 'advisory' AND datname = current_database()
       AND (classid::bigint << 32 | objid::bigint) = ANY ($1::bigint[])`,
    [lockIds],
  );
  return leases.length;
}
