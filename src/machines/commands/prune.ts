import { surelyNowMs } from '../../store/clock.js';
import { pruneThrough } from '../../store/pruned-heads.js';
import { isContested } from '../replicas/roster.js';
import { pruneActions, pruneAliases, spareWhatActionsNeed } from '../retention/actions.js';
import { pruneDailyTotals, pruneRuns, pruneTrees } from '../retention/runs.js';
import { BATCH, type Position, type Stage, shelfStage } from '../retention/stage.js';
import type { Supervisor } from '../supervisor.js';
import { holdLease } from './lease.js';
import { SIGNATURE_PERIODS } from './spend-signature.js';

const LEASE_MS = 60_000;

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

const pruneSignaturePeriods = shelfStage(
  SIGNATURE_PERIODS,
  ({ transaction }, [key, { latestMs }], beforeMs) => {
    if (latestMs < beforeMs) transaction.delete(SIGNATURE_PERIODS, key);
  },
);

/** Receipts are last, so that a broken chain stops nothing else. */
const STAGES = [
  pruneAliases,
  pruneActions,
  spareWhatActionsNeed,
  pruneRuns,
  pruneTrees,
  pruneDailyTotals,
  pruneSignaturePeriods,
  pruneReceipts,
];

/** One replica prunes at a time, and none while another's policy may keep things for longer. */
async function mayPrune(supervisor: Supervisor): Promise<boolean> {
  const { store, policy } = supervisor;
  if (!store.isShared) return true;
  if (await store.read((view) => isContested(view, policy))) return false;
  return holdLease(supervisor, { duty: 'retention', lifeMs: LEASE_MS });
}

/** Prunes one batch of what `state.retention` no longer keeps. Gives what to go on with, until the pass is done. */
export async function prune(supervisor: Supervisor, pass?: Pass): Promise<Pass | undefined> {
  const { retentionMs } = supervisor.policy;
  if (retentionMs === undefined || !(await mayPrune(supervisor))) return undefined;
  const horizonMs = await supervisor.store.read((view) => surelyNowMs(view) - retentionMs);
  const { stage, ...position } = pass ?? { stage: 0, beforeMs: horizonMs };
  // A reload has made the retention longer.
  if (position.beforeMs > horizonMs) return undefined;
  const next = await STAGES[stage]?.(supervisor, position);
  return next && { ...next, stage: next.after === undefined ? stage + 1 : stage };
}
