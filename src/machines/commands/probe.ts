import type { Shelf } from '../../store/store.js';
import type { Supervisor } from '../supervisor.js';

const PROBES: Shelf<number> = { name: 'probes' };

/** Resolves if the store can commit a write now, which is what being ready means. */
export function probe(supervisor: Supervisor): Promise<void> {
  return supervisor.runForGate(({ transaction }) => transaction.put(PROBES, 'ready', transaction.nowMs));
}
