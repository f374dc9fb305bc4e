import type { Table, Transaction } from '../../store/store.js';
import type { Supervisor } from '../supervisor.js';

interface Signature {
  mac: string;
  signedAtMs: number;
  /** The time from which the signature is refused as too old. */
  staleAtMs: number;
}

/** A summary of the signatures dated in one period. It outlasts their records, in case the clock is set back. */
interface Period {
  latestMs: number;
  /** The records of the signatures up to this time have expired. */
  forgottenMs: number;
}

const SPENT_SIGNATURES: Table<true> = { name: 'signatures' };
/** Each period is stored under its start time. */
export const SIGNATURE_PERIODS: Table<Period> = { name: 'signature-periods' };
const PERIOD_MS = 10 * 60_000;
/** The time of the last restore. Signatures from before it are refused, because their records may be lost. */
const FLOOR: Table<number> = { name: 'signature-floor' };

export function refuseSignaturesUntilNow(transaction: Transaction): void {
  transaction.put(FLOOR, 'gate', transaction.nowMs);
}

/** Says whether this is a request signature's first use, even across restarts and jumps of the clock. */
export function spendSignature(
  supervisor: Supervisor,
  { mac, signedAtMs, staleAtMs }: Signature,
): Promise<boolean> {
  return supervisor.write(({ transaction }) => {
    if (signedAtMs < (transaction.get(FLOOR, 'gate') ?? 0)) return false;
    // Staleness is checked again by the store's clock, because that clock decides when the record expires.
    if (staleAtMs <= transaction.nowMs || transaction.get(SPENT_SIGNATURES, mac)) return false;

    // A period's marker expires before its signatures' records, so while the marker exists none of them has expired.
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
