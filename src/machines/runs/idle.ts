import type { View } from '../../store/store.js';
import type { Turn } from '../turn.js';
import { checkIdleAt, forget, IDLE_CHECKS } from './memory.js';
import { TREES } from './run.js';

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
