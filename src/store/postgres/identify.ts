/** Connecting to a store: making or upgrading it, checking its key, and leasing a receipt chain in it. */

import { badSetup } from '../failures.js';
import { fingerprintOf } from '../keys.js';
import { newIdPrefix, type Signer, signerFor } from '../receipts/chain.js';
import { CHAIN_OF, type Role } from '../store.js';
import {
  nameOfDatabase,
  openSession,
  type Server,
  type Session,
  type Sql,
  withSession,
} from './connections.js';
import { lockIdOf, takeLocks } from './locks.js';
import { MIGRATIONS } from './migrations.js';
import { addTimeIndex, listChains, TIME_INDEX } from './receipts.js';

interface Identity {
  version: number;
  fingerprint: string;
  receiptIdPrefix: string;
}

/** Makes or upgrades the store: all steps or none, and none under the wrong key. */
async function migrate(sql: Sql, name: string, masterKey: Uint8Array): Promise<void> {
  await beginMigration(sql, name, masterKey);
  await sql('COMMIT');
  await addTimeIndex(sql);
}

/** Migrates in a transaction that it leaves open. Returns the identity of the store that was there, if any. */
export async function beginMigration(
  sql: Sql,
  name: string,
  masterKey: Uint8Array,
): Promise<Identity | undefined> {
  await Promise.all([sql('BEGIN'), takeLocks(sql, new Map([['migrations', 'exclusive']]))]);
  const earlier = await identityOf(sql, name, masterKey);
  const version = earlier?.version ?? 0;
  for (const migration of MIGRATIONS.slice(version)) await sql(migration);
  if (version === 0) {
    await sql(TIME_INDEX);
    await sql('INSERT INTO identity VALUES (0, $1, $2)', [fingerprintOf(masterKey), newIdPrefix()]);
  }
  await sql('UPDATE identity SET version = $1 WHERE version < $1', [MIGRATIONS.length]);
  return earlier;
}

/** Returns the prefix for receipt ids, after checking that the store exists and was made with `masterKey`. */
async function admit(sql: Sql, name: string, masterKey: Uint8Array): Promise<string> {
  const identity = await identityOf(sql, name, masterKey);
  if (!identity)
    throw badSetup(`there is no store in ${name}. Check its URL, or run \`sallyport serve\` once to make it`);
  return identity.receiptIdPrefix;
}

/** Gives nothing for an empty database, and refuses every other that this release and key cannot use. */
async function identityOf(sql: Sql, name: string, masterKey: Uint8Array): Promise<Identity | undefined> {
  const [found] = await sql<{ isOurs: boolean; hasTables: boolean; encoding: string }>(
    `SELECT current_setting('server_encoding') AS encoding, count(*) > 0 AS "hasTables",
       bool_or(nspname = 'sallyport' AND relname = 'identity' AND attname = 'receipt_id_prefix') AS "isOurs"
     FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
       LEFT JOIN pg_attribute ON attrelid = pg_class.oid
     WHERE nspname IN ('public', 'sallyport') AND relkind IN ('r', 'p') AND NOT EXISTS
       (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = pg_class.oid AND deptype = 'e')`,
  );
  if (found?.encoding !== 'UTF8')
    throw badSetup(
      `${name} has the encoding ${found?.encoding}. Make one with \`createdb -E UTF8 -T template0\``,
    );
  if (!found.hasTables) return undefined;

  const [identity] = found.isOurs
    ? await sql<Identity>(
        'SELECT version, key_fingerprint AS fingerprint, receipt_id_prefix AS "receiptIdPrefix" FROM identity',
      )
    : [];
  if (!identity)
    throw badSetup(
      `${name} holds another program's tables, and was left untouched. Give Sallyport an empty database`,
    );
  if (identity.version > MIGRATIONS.length) {
    throw badSetup(
      `${name} is from a newer release of Sallyport (store version ${identity.version}; this release reads up ` +
        `to ${MIGRATIONS.length}), and was left untouched. Upgrade Sallyport`,
    );
  }
  if (identity.fingerprint !== fingerprintOf(masterKey))
    throw badSetup(
      `${name} was made with another master key. Set SALLYPORT_MASTER_KEY to that key on every server`,
    );
  return identity;
}

/** The one connection on which a store writes, with the receipt chain that it leases while it is open. */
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

function leaseIdOf(chain: number): bigint {
  return lockIdOf(`lease ${chain}`);
}

/** Leases the lowest chain that no running server has, so that chains do not multiply. The session's end frees it. */
async function leaseChain(sql: Sql): Promise<number> {
  for (let chain = CHAIN_OF.server; ; chain += 1) {
    if (chain === CHAIN_OF.cli) continue;
    const granted = await sql('SELECT WHERE pg_try_advisory_lock($1)', [leaseIdOf(chain)]);
    if (granted.length === 0) continue;
    await sql('INSERT INTO chains (chain) VALUES ($1) ON CONFLICT DO NOTHING', [chain]);
    return chain;
  }
}

export interface Survey {
  /** False means that the database is empty. One that holds anything else is refused. */
  hasStore: boolean;
  /** How many servers are connected to it. */
  serverCount: number;
}

/** Looks at a database, and changes nothing. */
export async function survey(url: string, masterKey: Uint8Array): Promise<Survey> {
  const name = nameOfDatabase(url);
  return withSession({ url, patienceMs: 5000 }, async (sql) => {
    const hasStore = (await identityOf(sql, name, masterKey)) !== undefined;
    return { hasStore, serverCount: hasStore ? await countLeases(sql) : 0 };
  });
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
