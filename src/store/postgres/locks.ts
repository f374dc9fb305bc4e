/** Advisory locks that last until the transaction ends, and that make work on different servers serializable. */
import { hash } from 'node:crypto';
import type { Sql } from './connections.js';

type Mode = 'shared' | 'exclusive';
export type Locks = Map<string, Mode>;

/** What a batch did with one table. */
export interface Footprint {
  table: string;
  read: string[];
  written: string[];
  isScanned: boolean;
}

/**
 * A scan must exclude a table's writers, but writers must not exclude each other, and nor must scans. One lock
 * cannot express that, so each table has several lanes: a writer locks one exclusively, and a scan shares them all.
 */
const LANES = Array.from({ length: 8 }, (_, lane) => lane);

/** The server's table of locks is small, so past this many keys a batch takes their whole table instead. */
const MOST_KEY_LOCKS = 128;

export function locksFor(footprints: Footprint[], chain: number): Locks {
  const locks: Locks = new Map([[`chain ${chain}`, 'exclusive']]);
  for (const { table, read, written, isScanned } of footprints) {
    const keys: Locks = new Map();
    if (!isScanned) for (const key of read) keys.set(`key ${table} ${key}`, 'shared');
    for (const key of written) keys.set(`key ${table} ${key}`, 'exclusive');
    if (keys.size > MOST_KEY_LOCKS) {
      locks.set(`table ${table}`, 'exclusive');
      continue;
    }
    locks.set(`table ${table}`, 'shared');
    addLocks(locks, keys);
    if (isScanned) for (const lane of LANES) locks.set(`lane ${table} ${lane}`, 'shared');
    if (written.length > 0) locks.set(`lane ${table} ${chain % LANES.length}`, 'exclusive');
  }
  return locks;
}

/** Adds the wanted locks to `held`, and returns those that were not yet in it. */
export function addLocks(held: Locks, wanted: Locks): Locks {
  const lacking = [...wanted].filter(([name, mode]) => ![mode, 'exclusive'].includes(held.get(name) ?? ''));
  for (const [name, mode] of lacking) held.set(name, mode);
  return new Map(lacking);
}

/** Waits for the locks in a fixed order. To rule out deadlock, the transaction must hold no lock yet. */
export async function takeLocks(sql: Sql, locks: Locks): Promise<void> {
  await sql(
    `SELECT count(CASE WHEN alone THEN pg_advisory_xact_lock(id) ELSE pg_advisory_xact_lock_shared(id) END)
     FROM unnest($1::bigint[], $2::boolean[]) AS wanted (id, alone)`,
    columnsOf(locks),
  );
}

/** Takes the locks without waiting, and says whether it got them all. */
export async function tryLocks(sql: Sql, locks: Locks): Promise<boolean> {
  if (locks.size === 0) return true;
  const refused = await sql(
    `SELECT FROM unnest($1::bigint[], $2::boolean[]) AS wanted (id, alone)
     WHERE NOT CASE WHEN alone THEN pg_try_advisory_xact_lock(id) ELSE pg_try_advisory_xact_lock_shared(id) END`,
    columnsOf(locks),
  );
  return refused.length === 0;
}

export function lockIdOf(name: string): bigint {
  return BigInt(`0x${hash('sha256', name).slice(0, 15)}`);
}

function columnsOf(locks: Locks): [ids: bigint[], areExclusive: boolean[]] {
  const names = [...locks.keys()].sort();
  return [names.map(lockIdOf), names.map((name) => locks.get(name) === 'exclusive')];
}
