import type { Shelf, Transaction } from '../../store/store.js';
import type { Supervisor } from '../supervisor.js';

const SPENT_SIGNATURES: Shelf<true> = { name: 'signatures' };
/** The time of the last restore, which lost track of the signatures before it. */
const FLOOR: Shelf<number> = { name: 'signature-floor' };

interface Signature {
  mac: string;
  signedAtMs: number;
  /** From when its time stamp alone gets it refused. */
  staleAtMs: number;
}

export function refuseSignaturesUntilNow(transaction: Transaction): void {
  transaction.put(FLOOR, 'gate', transaction.nowMs);
}

/** Whether this is the first use of a request signature. A restart does not make one fresh again. */
export function spendSignature(
  supervisor: Supervisor,
  { mac, signedAtMs, staleAtMs }: Signature,
): Promise<boolean> {
  return supervisor.runForGate(({ transaction }) => {
    if (signedAtMs < (transaction.get(FLOOR, 'gate') ?? 0)) return false;
    // By the store's clock its record may be gone already, whatever the clock of this replica says.
    if (staleAtMs <= transaction.nowMs || transaction.get(SPENT_SIGNATURES, mac)) return false;
    transaction.put(SPENT_SIGNATURES, mac, true, staleAtMs);
    return true;
  });
}
