import { randomBytes } from 'node:crypto';
import type { Deadline } from '../../store/clock.js';
import { isDue } from '../../store/clock.js';
import { getUnlessDamaged } from '../../store/rows.js';
import type { StoredAction, Table, Transaction, View } from '../../store/store.js';
import type { HeldCall, Turn } from '../turn.js';
import type { Vault } from '../vault.js';

/** `minute` is the key of the call's salt in `SALTS`. A call that is kept only while it waits has its own salt. */
export const KEPT_CALLS: Table<{ minute: string; sealed: string; deadline?: Deadline }> = {
  name: 'kept-calls',
};

/**
 * A database can leave stray copies of short rows on disk. Calls that expire in the same minute are therefore
 * encrypted with one salt, which is too long to be copied like that. Erasing it makes every copy unreadable.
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
  const sealed = vault.seal(labelOf(actionId, salt), call);
  transaction.put(KEPT_CALLS, actionId, { minute, sealed, deadline }, eraseAtMs);
}

/** The salt is replaced by an expired one, because the sweeper empties the database's log when it erases a record. */
export function eraseWaitingCall(transaction: Transaction, actionId: string): void {
  const minute = ownSaltKey(actionId);
  if (getUnlessDamaged(transaction, KEPT_CALLS, actionId)?.minute !== minute) return;
  transaction.delete(KEPT_CALLS, actionId);
  transaction.put(SALTS, minute, '', 0);
}

function ownSaltKey(actionId: string): string {
  return `waiting ${actionId}`;
}

/** A call that is damaged or cannot be decrypted counts as erased. */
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

function newSalt(transaction: Transaction, key: string, eraseAtMs: number): string {
  const salt = randomBytes(SALT_BYTES).toString('base64');
  transaction.put(SALTS, key, salt, eraseAtMs);
  return salt;
}

function labelOf(actionId: string, salt: string): string {
  return `call ${actionId} ${salt}`;
}
