import type { Transaction } from '../../store/store.js';
import { keyOf, RUNS, type RunAddress, TREES } from './run.js';

/** Clears what the storm guard `rule` left on a run, which would stop its next ask again. All else stays. */
export function pardonRun(transaction: Transaction, address: RunAddress, rule: string): void {
  const run = transaction.get(RUNS, keyOf(address));
  if (!run) return;
  if (run.terminatedBy === rule)
    transaction.put(RUNS, keyOf(address), { ...run, isTerminated: false, terminatedBy: undefined });
  const treeKey = keyOf({ caller: address.caller, runId: run.lineage[0] ?? address.runId });
  const tree = transaction.get(TREES, treeKey);
  if (tree) transaction.put(TREES, treeKey, { ...tree, denials: 0 });
}
