import type { Shelf, View } from '../store/store.js';
import type { HeldCall } from './held-calls.js';
import type { Turn } from './turn.js';
import type { Vault } from './vault.js';

const KEPT_CALLS: Shelf<string> = { name: 'kept-calls' };

/** Stores a call encrypted until `state.keep_arguments` after its ask, if that is set. */
export function keepCall(
  { transaction, policy, vault }: Turn,
  { binding: { actionId }, askedAtMs }: { binding: { actionId: string }; askedAtMs: number },
  call: HeldCall,
): void {
  if (policy.keepArgumentsMs === 0) return;
  transaction.put(
    KEPT_CALLS,
    actionId,
    vault.seal(`call ${actionId}`, call),
    askedAtMs + policy.keepArgumentsMs,
  );
}

/** A call that will not decrypt is as good as erased. */
export function keptCall(view: View, vault: Vault, actionId: string): HeldCall | undefined {
  const sealed = view.get(KEPT_CALLS, actionId);
  try {
    return sealed === undefined ? undefined : vault.open(`call ${actionId}`, sealed);
  } catch {
    return undefined;
  }
}
