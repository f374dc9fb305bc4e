import type { Transaction } from '../../store/store.js';
import { keyOf, RUNS, type RunAddress, TREES } from './run.js';

/** Clears what a storm left on a run, which would stop its next ask again. Budgets and history stay. */
export function pardonRun(transaction: Transaction, address: RunAddress): void {
  const run = transaction.get(RUNS, keyOf(address));
  if (!run) return;
  transaction.put(RUNS, keyOf(address), { ...run, isTerminated: false });
  const treeKey = keyOf({ caller: address.caller, runId: run.lineage[0] ?? address.runId });
  const tree = transaction.get(TREES, treeKey);
  if (tree) transaction.put(TREES, treeKey, { ...tree, denials: 0 });
}
