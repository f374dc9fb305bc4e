import { type ChainHead, emptyChain } from './receipts/chain.js';
import type { Store, Table } from './store.js';

/** The state of the gate that a copy holds. */
export interface Origin {
  takenAtMs: number;
  /** The head of every chain, including the empty ones. */
  heads: ChainHead[];
}

/** This table has one record in every backup, until a gate has recovered from it. */
export const BACKUP_MARK: Table<Origin> = { name: 'backup-mark' };
export const BACKUP_MARK_KEY = 'origin';

/** Reads a store's chain heads, and takes the time of its last receipt as the time of the copy. */
export async function originOf(store: Store): Promise<Origin> {
  const origin: Origin = { takenAtMs: 0, heads: [] };
  for (const chain of await store.chains()) {
    const [last] = await store.links({ chain, first: 'newest', limit: 1 });
    origin.heads.push(last ? { chain, sequence: last.sequence, hash: last.hash } : emptyChain(chain));
    origin.takenAtMs = Math.max(origin.takenAtMs, last?.atMs ?? 0);
  }
  return origin;
}
