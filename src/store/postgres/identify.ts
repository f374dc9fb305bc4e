import { SallyportError } from '../../wire/errors.js';
import { fingerprintOf } from '../keys.js';
import { newIdPrefix } from '../receipts/chain.js';
import type { Sql } from './driver.js';
import { takeLocks } from './locks.js';
import { MIGRATIONS } from './migrations.js';
import { addTimeIndex, TIME_INDEX } from './receipts.js';

interface Identity {
  version: number;
  fingerprint: string;
  receiptIdPrefix: string;
}

/** Makes or upgrades the store: all steps or none, and none under the wrong key. */
export async function migrate(sql: Sql, name: string, masterKey: Uint8Array): Promise<void> {
  await beginMigration(sql, name, masterKey);
  await sql('COMMIT');
  await addTimeIndex(sql);
}

/** All of `migrate` but its commit. Gives the store that was there before, if any. */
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

/** The prefix for receipt ids of a store that is ours, current, and made with `masterKey`. */
export async function admit(sql: Sql, name: string, masterKey: Uint8Array): Promise<string> {
  const identity = await identityOf(sql, name, masterKey);
  if (!identity)
    throw refusal(`there is no store in ${name}. Check its URL, or run \`sallyport serve\` once to make it`);
  return identity.receiptIdPrefix;
}

/** Gives nothing for an empty database, and refuses every other that this release and key cannot use. */
export async function identityOf(
  sql: Sql,
  name: string,
  masterKey: Uint8Array,
): Promise<Identity | undefined> {
  const [found] = await sql<{ isOurs: boolean; hasTables: boolean; encoding: string }>(
    `SELECT current_setting('server_encoding') AS encoding, count(*) > 0 AS "hasTables",
       bool_or(nspname = 'sallyport' AND relname = 'identity' AND attname = 'receipt_id_prefix') AS "isOurs"
     FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
       LEFT JOIN pg_attribute ON attrelid = pg_class.oid
     WHERE nspname IN ('public', 'sallyport') AND relkind IN ('r', 'p') AND NOT EXISTS
       (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = pg_class.oid AND deptype = 'e')`,
  );
  if (found?.encoding !== 'UTF8')
    throw refusal(
      `${name} has the encoding ${found?.encoding}. Make one with \`createdb -E UTF8 -T template0\``,
    );
  if (!found.hasTables) return undefined;

  const [identity] = found.isOurs
    ? await sql<Identity>(
        'SELECT version, key_fingerprint AS fingerprint, receipt_id_prefix AS "receiptIdPrefix" FROM identity',
      )
    : [];
  if (!identity)
    throw refusal(
      `${name} holds another program's tables, and was left untouched. Give Sallyport an empty database`,
    );
  if (identity.version > MIGRATIONS.length) {
    throw refusal(
      `${name} is from a newer release of Sallyport (store version ${identity.version}; this release reads up ` +
        `to ${MIGRATIONS.length}), and was left untouched. Upgrade Sallyport`,
    );
  }
  if (identity.fingerprint !== fingerprintOf(masterKey))
    throw refusal(
      `${name} was made with another master key. Set SALLYPORT_MASTER_KEY to that key on every server`,
    );
  return identity;
}

function refusal(message: string): SallyportError {
  return new SallyportError('bad_setup', message);
}
