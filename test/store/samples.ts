import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { openStore, type StoreOptions } from '../../src/store/open-store.js';
import type { Store, StoredAction, Table, Transaction } from '../../src/store/store.js';
import type { ActionState } from '../../src/wire/action.js';

export const masterKey = new Uint8Array(32).fill(7);
export const NOTES: Table<unknown> = { name: 'notes' };
export const FACTS = { decision: 'policy_approve', reason: 'listed' };

export function newPath() {
  const folder = mkdtempSync(join(tmpdir(), 'sallyport-store-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return join(folder, 'state.db');
}

export async function open(path: string, options: Partial<StoreOptions> = {}) {
  const store = await openStore({ location: { path }, masterKey, role: 'server', ...options });
  onTestFinished(() => store.close());
  return store;
}

export function action(actionId: string, state: ActionState = 'pending', expiresAtMs = 9000): StoredAction {
  const hashes = { argsHash: 'a', policyHash: 'p', bindingHash: 'b' };
  const step = { event: 'prompt', atMs: 1, checks: [], snapshot: { value: state }, receiptId: 'r' };
  return {
    binding: { actionId, tool: 'refund', agent: 'billing', runId: '', expiresAtMs, ...hashes },
    state,
    askedAtMs: 1,
    waiters: 1,
    history: [{ ...step, from: 'pending', to: state }],
  };
}

export async function commit<Result>(store: Store, work: (transaction: Transaction) => Result) {
  return store.transact(work);
}

export async function receiptsOf(store: Store) {
  const receipts = [];
  for await (const receipt of store.receipts()) receipts.push(receipt);
  return receipts;
}
