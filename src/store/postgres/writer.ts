import { type Signer, signerFor } from '../receipts/chain.js';
import { CHAIN_OF, type Role } from '../store.js';
import { nameOfDatabase } from './address.js';
import type { Server, Sql } from './driver.js';
import { admit, migrate } from './identify.js';
import { lockIdOf } from './locks.js';
import { openSession, type Session } from './session.js';

/** The one connection on which a store writes, and the chain that it has for as long as that lasts. */
export interface Writer extends Session {
  chain: number;
  signer: Signer;
}

/** It checks the store at every connection, since another database may have taken the place of the first. */
export async function openWriter(
  server: Server,
  masterKey: Uint8Array,
  { role, mayMigrate }: { role: Role; mayMigrate: boolean },
): Promise<Writer> {
  const name = nameOfDatabase(server.url);
  const session = await openSession(server);
  try {
    if (mayMigrate) await migrate(session.sql, name, masterKey);
    const signer = signerFor(masterKey, await admit(session.sql, name, masterKey));
    return { ...session, signer, chain: role === 'cli' ? CHAIN_OF.cli : await leaseChain(session.sql) };
  } catch (error) {
    await session.end();
    throw error;
  }
}

export function leaseIdOf(chain: number): bigint {
  return lockIdOf(`lease ${chain}`);
}

/** The lowest that no running server has, so that chains do not multiply. The lease ends with the session. */
async function leaseChain(sql: Sql): Promise<number> {
  for (let chain = CHAIN_OF.server; ; chain += 1) {
    if (chain === CHAIN_OF.cli) continue;
    const granted = await sql('SELECT WHERE pg_try_advisory_lock($1)', [leaseIdOf(chain)]);
    if (granted.length === 0) continue;
    await sql('INSERT INTO chains (chain) VALUES ($1) ON CONFLICT DO NOTHING', [chain]);
    return chain;
  }
}
