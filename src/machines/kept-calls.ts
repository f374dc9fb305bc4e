import { randomBytes } from 'node:crypto';
import type { Shelf, Transaction, View } from '../store/store.js';
import type { Turn } from './turn.js';
import type { Vault } from './vault.js';

/** The parts of an action that hold argument values, and so are never stored in the clear. */
export interface HeldCall {
  /** Canonical JSON. */
  args: string;
  liveReason: string;
}

const KEPT_CALLS: Shelf<{ minute: string; sealed: string }> = { name: 'kept-calls' };

/**
 * A database can leave stray copies of short rows as it moves them. So the calls that expire in one minute
 * are sealed with a salt that is erased after them, and is long enough to end on a page that never moves.
 */
const SALTS: Shelf<string> = { name: 'kept-call-salts' };
const SALT_BYTES = 1536;
const MINUTE_MS = 60_000;

/** Stores a call encrypted until `state.keep_arguments` after its ask, if that is set. */
export function keepCall(
  { transaction, policy, vault }: Turn,
  { binding: { actionId }, askedAtMs }: { binding: { actionId: string }; askedAtMs: number },
  call: HeldCall,
): void {
  const eraseAtMs = askedAtMs + policy.keepArgumentsMs;
  if (eraseAtMs <= transaction.nowMs) return;
  const minute = String(Math.ceil(eraseAtMs / MINUTE_MS));
  const salt = transaction.get(SALTS, minute) ?? newSalt(transaction, minute);
  transaction.put(
    KEPT_CALLS,
    actionId,
    { minute, sealed: vault.seal(labelOf(actionId, salt), call) },
    eraseAtMs,
  );
}

/** A call that is damaged or will not decrypt is as good as erased. */
export function keptCall(view: View, vault: Vault, actionId: string): HeldCall | undefined {
  try {
    const kept = view.get(KEPT_CALLS, actionId);
    const salt = kept && view.get(SALTS, kept.minute);
    return kept && salt ? vault.open(labelOf(actionId, salt), kept.sealed) : undefined;
  } catch {
    return undefined;
  }
}

export function dropKeptCall(transaction: Transaction, actionId: string): void {
  transaction.delete(KEPT_CALLS, actionId);
}

function newSalt(transaction: Transaction, minute: string): string {
  const salt = randomBytes(SALT_BYTES).toString('base64');
  transaction.put(SALTS, minute, salt, Number(minute) * MINUTE_MS);
  return salt;
}

function labelOf(actionId: string, salt: string): string {
  return `call ${actionId} ${salt}`;
}
