import { randomBytes } from 'node:crypto';
import type { Deadline } from '../../store/clock.js';
import { isDue } from '../../store/clock.js';
import { getUnlessDamaged } from '../../store/rows.js';
import type { StoredAction, Table, Transaction, View } from '../../store/store.js';
import type { HeldCall, Turn } from '../turn.js';
import type { Vault } from '../vault.js';

/** `minute` is the key of its salt. A call that is kept only while it waits has a salt of its own. */
const KEPT_CALLS: Table<{ minute: string; sealed: string; deadline?: Deadline }> = { name: 'kept-calls' };

/**
 * A database can leave stray copies of short rows as it moves them. So the calls that expire in one minute
 * are sealed with a salt that is erased after them, and is long enough to end on a page that never moves.
 */
const SALTS: Table<string> = { name: 'kept-call-salts' };
const SALT_BYTES = 1536;
const MINUTE_MS = 60_000;

/** Stores a call encrypted: for `state.keep_arguments` after its ask, or by default for as long as it waits. */
export function keepCall(
  { transaction, policy: { keepArgumentsMs }, vault }: Turn,
  { binding: { actionId, expiresAtMs }, askedAtMs, setBackMs }: StoredAction,
  call: HeldCall,
): void {
  const eraseAtMs = keepArgumentsMs === undefined ? expiresAtMs : askedAtMs + keepArgumentsMs;
  const deadline = { expiresAtMs: eraseAtMs, setBackMs };
  if (isDue(transaction, deadline)) return;
  const endsAtMinute = Math.ceil(eraseAtMs / MINUTE_MS);
  const minute = keepArgumentsMs === undefined ? ownSaltKey(actionId) : String(endsAtMinute);
  const salt = transaction.get(SALTS, minute) ?? newSalt(transaction, minute, endsAtMinute * MINUTE_MS);
  transaction.put(
    KEPT_CALLS,
    actionId,
    { minute, sealed: vault.seal(labelOf(actionId, salt), call), deadline },
    eraseAtMs,
  );
}

/** It leaves an empty salt that has expired, because the sweeper empties the log after it erases a record. */
export function eraseWaitingCall(transaction: Transaction, actionId: string): void {
  const minute = ownSaltKey(actionId);
  if (getUnlessDamaged(transaction, KEPT_CALLS, actionId)?.minute !== minute) return;
  transaction.delete(KEPT_CALLS, actionId);
  transaction.put(SALTS, minute, '', 0);
}

function ownSaltKey(actionId: string): string {
  return `waiting ${actionId}`;
}

/** A call that is damaged or will not decrypt is as good as erased. */
export function keptCall(view: View, vault: Vault, actionId: string): HeldCall | undefined {
  try {
    const kept = view.get(KEPT_CALLS, actionId);
    if (kept?.deadline && isDue(view, kept.deadline)) return undefined;
    const salt = kept && view.get(SALTS, kept.minute);
    return kept && salt ? vault.open(labelOf(actionId, salt), kept.sealed) : undefined;
  } catch {
    return undefined;
  }
}

export function dropKeptCall(transaction: Transaction, actionId: string): void {
  transaction.delete(KEPT_CALLS, actionId);
}

function newSalt(transaction: Transaction, key: string, eraseAtMs: number): string {
  const salt = randomBytes(SALT_BYTES).toString('base64');
  transaction.put(SALTS, key, salt, eraseAtMs);
  return salt;
}

function labelOf(actionId: string, salt: string): string {
  return `call ${actionId} ${salt}`;
}
