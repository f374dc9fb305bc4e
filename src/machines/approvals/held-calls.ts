import { LIMITS } from '../../wire/limits.js';
import { countsByRule, sumCounts } from '../counts.js';
import type { Refusal } from '../refusals.js';
import type { HeldCall, HeldCalls } from '../turn.js';
import type { Vault } from '../vault.js';
import { keptCall } from './kept-calls.js';

const TOO_MANY: Refusal = {
  rule: 'limit.open_approvals',
  reason: `the limit of ${LIMITS.openApprovals} open approvals is reached`,
};
const TOO_LARGE: Refusal = {
  rule: 'limit.open_approvals',
  reason: `the limit of ${LIMITS.heldArgumentBytes} bytes of arguments in open approvals is reached`,
};

/** Holds the waiting calls of a single server in memory, up to the limits on their number and size. */
export function heldInMemory(): HeldCalls {
  const calls = new Map<string, HeldCall>();
  let bytes = 0;

  function replace(actionId: string, call: HeldCall | undefined): void {
    bytes += Buffer.byteLength(call?.args ?? '') - Buffer.byteLength(calls.get(actionId)?.args ?? '');
    if (call) calls.set(actionId, call);
    else calls.delete(actionId);
  }

  return {
    get: (_, actionId) => calls.get(actionId),
    refuse(_, args) {
      if (calls.size >= LIMITS.openApprovals) return TOO_MANY;
      return bytes + Buffer.byteLength(args) > LIMITS.heldArgumentBytes ? TOO_LARGE : undefined;
    },
    hold(actionId, call) {
      const before = calls.get(actionId);
      replace(actionId, call);
      return () => {
        if (calls.get(actionId) === call) replace(actionId, before);
      };
    },
    release: (actionId) => replace(actionId, undefined),
  };
}

/**
 * Holds the waiting calls of replicas in the store. The count leaves out prompts that are still being committed,
 * because an exact count would make every prompt wait for every other.
 */
export function heldInStore(vault: Vault): HeldCalls {
  const ignore = (): void => {};
  return {
    get: (view, actionId) => keptCall(view, vault, actionId),
    refuse: (view) =>
      sumCounts(countsByRule(view).values()).pending >= LIMITS.openApprovals ? TOO_MANY : undefined,
    hold: () => ignore,
    release: ignore,
  };
}
