import { pruneThrough } from '../../store/pruned-heads.js';
import { pruneActions, pruneAliases, spareWhatActionsNeed } from '../retention/actions.js';
import { pruneDailyTotals, pruneRuns, pruneTrees } from '../retention/runs.js';
import { BATCH, type Position, type Stage } from '../retention/stage.js';
import type { Supervisor } from '../supervisor.js';

export interface Pass extends Position {
  stage: number;
}

const pruneReceipts: Stage = async (supervisor, { beforeMs }) => {
  for (const chain of await supervisor.store.chains()) {
    const head = await supervisor.auditor.vouchForPruning({ chain, beforeMs, limit: 2 * BATCH });
    if (!head) continue;
    await supervisor.runForGate(({ transaction }) => pruneThrough(transaction, head));
    return { beforeMs, after: head.hash };
  }
  return { beforeMs };
};

/** Receipts are last, so that a broken chain stops nothing else. */
const STAGES = [
  pruneAliases,
  pruneActions,
  spareWhatActionsNeed,
  pruneRuns,
  pruneTrees,
  pruneDailyTotals,
  pruneReceipts,
];

/** Prunes one batch of what `state.retention` no longer keeps. Gives what to go on with, until the pass is done. */
export async function prune(supervisor: Supervisor, pass?: Pass): Promise<Pass | undefined> {
  const { retentionMs } = supervisor.policy;
  if (retentionMs === undefined) return undefined;
  const horizonMs = await supervisor.store.read(({ nowMs }) => nowMs - retentionMs);
  const { stage, ...position } = pass ?? { stage: 0, beforeMs: horizonMs };
  // A reload has made the retention longer.
  if (position.beforeMs > horizonMs) return undefined;
  const next = await STAGES[stage]?.(supervisor, position);
  return next && { ...next, stage: next.after === undefined ? stage + 1 : stage };
}
