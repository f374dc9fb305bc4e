import { type ChainHead, emptyChain } from './receipts/chain.js';
import type { Store, Table } from './store.js';

/** The state of the gate that a copy holds. */
export interface Origin {
  takenAtMs: number;
  /** Of every chain, the empty ones too. */
  heads: ChainHead[];
}

/** One record, which is in every backup until a gate has recovered from it. */
export const BACKUP_MARK: Table<Origin> = { name: 'backup-mark' };
export const BACKUP_MARK_KEY = 'origin';

/** Where a store stands. For a copy that nobody marked, its last receipt is the best guess at its time. */
export async function originOf(store: Store): Promise<Origin> {
  const origin: Origin = { takenAtMs: 0, heads: [] };
  for (const chain of await store.chains()) {
    const [last] = await store.links({ chain, first: 'newest', limit: 1 });
    origin.heads.push(last ? { chain, sequence: last.sequence, hash: last.hash } : emptyChain(chain));
    origin.takenAtMs = Math.max(origin.takenAtMs, last?.atMs ?? 0);
  }
  return origin;
}
