import type { Memory } from '../../guards/guard.js';
import type { Table, Transaction, View } from '../../store/store.js';
import { LIMITS } from '../../wire/limits.js';
import type { Turn } from '../turn.js';
import { TREES, type Tree } from './run.js';

/** What guards remember, encrypted, under the tree's key and a keyed hash of the guard's own key. */
const MEMORIES: Table<string> = { name: 'run-memories' };
/** Trees that hold memories, under the time at which to see whether they have idled out. */
const IDLE_CHECKS: Table<{ treeKey: string; atMs: number }> = { name: 'run-idle-checks' };
const RECORD_OVERHEAD_BYTES = 100;

/** One guard's memory of a tree. The caller saves `tree`, in which the size is counted. */
export function memoryOf(turn: Turn, treeKey: string, tree: Tree, guardId: string): Memory {
  const { transaction, vault, policy } = turn;
  const placeOf = (key: string): string =>
    `${treeKey} ${vault.fingerprint(JSON.stringify([treeKey, guardId, key]))}`;
  return {
    get(key) {
      const place = placeOf(key);
      const sealed = transaction.get(MEMORIES, place);
      return sealed === undefined ? undefined : vault.open(place, sealed);
    },
    set(key, value) {
      if (tree.isEnded) return;
      const place = placeOf(key);
      const sealed = vault.seal(place, value);
      const growth = sealed.length - (transaction.get(MEMORIES, place)?.length ?? -RECORD_OVERHEAD_BYTES);
      if (tree.memoryBytes + growth > LIMITS.runMemoryBytes) {
        tree.isForgotten = true;
        return;
      }
      if (tree.memoryBytes === 0) checkIdleAt(transaction, treeKey, transaction.nowMs + policy.runIdleMs);
      tree.memoryBytes += growth;
      transaction.put(MEMORIES, place, sealed);
    },
  };
}

function checkIdleAt(transaction: Transaction, treeKey: string, atMs: number): void {
  transaction.put(IDLE_CHECKS, `${String(atMs).padStart(16, '0')} ${treeKey}`, { treeKey, atMs });
}

/** Erases what the guards remember of a tree. It can never again count as clean. */
export function forget(transaction: Transaction, treeKey: string, tree: Tree): void {
  for (const [place] of transaction.list(MEMORIES, `${treeKey} `)) transaction.delete(MEMORIES, place);
  tree.memoryBytes = 0;
  tree.isForgotten = true;
  // The tree is saved at once, because the turn may end in a refusal that saves nothing else.
  transaction.put(TREES, treeKey, tree);
}

export function isIdleCheckDue(view: View, nowMs: number): boolean {
  return view.list(IDLE_CHECKS, '', 1).some(([, { atMs }]) => atMs <= nowMs);
}

/** Erases the memories of up to `limit` trees that have idled out. Says how many it looked at. */
export function forgetIdleRuns({ transaction, policy }: Turn, limit: number): number {
  const due = transaction.list(IDLE_CHECKS, '', limit).filter(([, { atMs }]) => atMs <= transaction.nowMs);
  for (const [key, { treeKey }] of due) {
    transaction.delete(IDLE_CHECKS, key);
    const tree = transaction.get(TREES, treeKey);
    if (!tree?.memoryBytes) continue;
    const idleAtMs = tree.activeAtMs + policy.runIdleMs;
    if (idleAtMs > transaction.nowMs) checkIdleAt(transaction, treeKey, idleAtMs);
    else forget(transaction, treeKey, tree);
  }
  return due.length;
}
