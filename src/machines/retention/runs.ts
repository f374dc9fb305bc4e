import type { View } from '../../store/store.js';
import { dayOf } from '../../wire/time.js';
import { isRunContained } from '../containment.js';
import { activityOf } from '../runs/activity.js';
import { forget } from '../runs/memory.js';
import { addressOf, keyOf, lineageOf, RUNS, type RunAddress, TREES } from '../runs/run.js';
import { TOTALS } from '../totals.js';
import { shelfStage } from './stage.js';

function isStopped(view: View, address: RunAddress): boolean {
  const isTerminated = (runId: string): unknown => view.get(RUNS, keyOf({ ...address, runId }))?.isTerminated;
  return lineageOf(view, address).some(isTerminated) || isRunContained(view, address);
}

/** A run goes only when its whole tree has been silent, and nothing has stopped it. */
export const pruneRuns = shelfStage(RUNS, ({ transaction }, [key, { lineage }], beforeMs) => {
  const address = addressOf(key);
  const treeKey = keyOf({ ...address, runId: lineage[0] ?? address.runId });
  const tree = transaction.get(TREES, treeKey);
  if (tree && tree.activeAtMs >= beforeMs) return;
  if (!activityOf(transaction, address) && !isStopped(transaction, address)) transaction.delete(RUNS, key);
  // A run that stays keeps its tree out of the next stage. The tree is still idle by this time.
  else if (tree) transaction.put(TREES, treeKey, { ...tree, activeAtMs: beforeMs });
});

export const pruneTrees = shelfStage(TREES, ({ transaction }, [key, tree], beforeMs) => {
  if (tree.activeAtMs >= beforeMs) return;
  forget(transaction, key, tree);
  transaction.delete(TREES, key);
  transaction.delete(TOTALS, `run ${key}`);
});

/** Keys start with their day, or with `run`, which sorts after every day. */
export const pruneDailyTotals = shelfStage(TOTALS, ({ transaction }, [key], beforeMs) => {
  if (key < dayOf(beforeMs)) transaction.delete(TOTALS, key);
});
