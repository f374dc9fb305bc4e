import type { Policy } from '../policy/policy.js';
import type { Transaction } from '../store/store.js';
import type { HeldCalls } from './approvals/held-calls.js';
import type { GateEvent } from './events.js';
import type { Vault } from './vault.js';

/** One command's time in the store. What it announces waits for the commit. */
export interface Turn {
  transaction: Transaction;
  policy: Policy;
  held: HeldCalls;
  vault: Vault;
  events: GateEvent[];
  /** Run if the turn's changes are lost. */
  undo: (() => void)[];
}
