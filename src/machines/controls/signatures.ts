import type { Table, Transaction } from '../../store/store.js';
import type { Supervisor } from '../supervisor.js';

interface Signature {
  mac: string;
  signedAtMs: number;
  /** From when its time stamp alone gets it refused. */
  staleAtMs: number;
}

/** What is known of the signatures dated in one period. It outlasts their records, in case the clock comes back. */
interface Period {
  latestMs: number;
  /** The records of the signatures up to this time have expired. */
  forgottenMs: number;
}

const SPENT_SIGNATURES: Table<true> = { name: 'signatures' };
/** Under the time at which each starts. */
export const SIGNATURE_PERIODS: Table<Period> = { name: 'signature-periods' };
const PERIOD_MS = 10 * 60_000;
/** The time of the last restore, which lost track of the signatures before it. */
const FLOOR: Table<number> = { name: 'signature-floor' };

export function refuseSignaturesUntilNow(transaction: Transaction): void {
  transaction.put(FLOOR, 'gate', transaction.nowMs);
}

/** Whether this is the first use of a request signature. No restart or jump of the clock makes one fresh again. */
export function spendSignature(
  supervisor: Supervisor,
  { mac, signedAtMs, staleAtMs }: Signature,
): Promise<boolean> {
  return supervisor.write(({ transaction }) => {
    if (signedAtMs < (transaction.get(FLOOR, 'gate') ?? 0)) return false;
    // By the store's clock its record may be gone already, whatever the clock of this replica says.
    if (staleAtMs <= transaction.nowMs || transaction.get(SPENT_SIGNATURES, mac)) return false;

    // A period's marker expires before any of its records, so while it is there they all are.
    const startMs = signedAtMs - (signedAtMs % PERIOD_MS);
    const key = String(startMs);
    const markerEndsAtMs = staleAtMs + startMs + PERIOD_MS - signedAtMs;
    const { latestMs = 0, forgottenMs: earlierMs = 0 } = transaction.get(SIGNATURE_PERIODS, key) ?? {};
    const isRemembered = transaction.get(SPENT_SIGNATURES, key);
    const forgottenMs = isRemembered ? earlierMs : latestMs;
    if (signedAtMs <= forgottenMs) return false;

    if (!isRemembered) transaction.put(SPENT_SIGNATURES, key, true, markerEndsAtMs);
    if (signedAtMs > latestMs) transaction.put(SIGNATURE_PERIODS, key, { latestMs: signedAtMs, forgottenMs });
    transaction.put(SPENT_SIGNATURES, mac, true, markerEndsAtMs + 1);
    return true;
  });
}
