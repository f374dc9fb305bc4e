import type { Shelf } from '../../store/store.js';
import type { Supervisor } from '../supervisor.js';

const SPENT_SIGNATURES: Shelf<true> = { name: 'signatures' };

interface Signature {
  mac: string;
  /** From when its time stamp alone gets it refused. */
  staleAtMs: number;
}

/** Whether this is the first use of a request signature. A restart does not make one fresh again. */
export function spendSignature(supervisor: Supervisor, { mac, staleAtMs }: Signature): Promise<boolean> {
  return supervisor.runForGate(({ transaction }) => {
    if (transaction.get(SPENT_SIGNATURES, mac)) return false;
    transaction.put(SPENT_SIGNATURES, mac, true, staleAtMs);
    return true;
  });
}
