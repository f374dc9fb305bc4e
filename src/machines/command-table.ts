import { admit } from './commands/admit.js';
import { approve } from './commands/approve.js';
import { ask } from './commands/ask.js';
import { beat } from './commands/beat.js';
import { claimMessage, recall, remember } from './commands/channel-memory.js';
import { complete } from './commands/complete.js';
import { consume } from './commands/consume.js';
import { contain, contained, release } from './commands/contain.js';
import { deny } from './commands/deny.js';
import { freeze, unfreeze } from './commands/freeze.js';
import { grant, grants, ungrant } from './commands/grant.js';
import { guardTimings } from './commands/guard-timings.js';
import { hangUp } from './commands/hang-up.js';
import { actionHistory, listActions } from './commands/inspect-actions.js';
import { counts, trend } from './commands/inspect-counts.js';
import { chainReport, cliChanges, listReceipts, verifyAfresh } from './commands/inspect-receipts.js';
import { listRuns, runDetail } from './commands/inspect-runs.js';
import { dropLease, holdLease } from './commands/lease.js';
import { metrics } from './commands/metrics.js';
import { now } from './commands/now.js';
import { endPasses, findPass, keepPass, takePass } from './commands/passes.js';
import { pending, pendingPage } from './commands/pending.js';
import { listRules, tryCall } from './commands/playground.js';
import { poll } from './commands/poll.js';
import { probe } from './commands/probe.js';
import { prune } from './commands/prune.js';
import { reconcile } from './commands/reconcile.js';
import { recover, salvage } from './commands/recover.js';
import { reload } from './commands/reload.js';
import { revoke } from './commands/revoke.js';
import { endRun, runInput } from './commands/run.js';
import { spendSignature } from './commands/spend-signature.js';
import { status } from './commands/status.js';
import { sweep } from './commands/sweep.js';
import { tally } from './commands/tally.js';
import { tools } from './commands/tools.js';
import { watch } from './commands/watch.js';

/** Everything that the engine can be asked to do. Inputs and outputs are plain data. */
export const COMMANDS = {
  actionHistory,
  admit,
  approve,
  ask,
  beat,
  chainReport,
  verifyAfresh,
  claimMessage,
  cliChanges,
  complete,
  consume,
  contain,
  contained,
  counts,
  deny,
  dropLease,
  endPasses,
  endRun,
  findPass,
  freeze,
  grant,
  grants,
  guardTimings,
  hangUp,
  holdLease,
  keepPass,
  listActions,
  listReceipts,
  listRules,
  listRuns,
  metrics,
  now,
  pending,
  pendingPage,
  poll,
  probe,
  prune,
  recall,
  reconcile,
  recover,
  release,
  reload,
  remember,
  revoke,
  runDetail,
  runInput,
  salvage,
  spendSignature,
  status,
  sweep,
  unfreeze,
  ungrant,
  takePass,
  tally,
  tools,
  trend,
  tryCall,
  watch,
};

export type CommandName = keyof typeof COMMANDS;
/** The input of a command as a list, which is empty when it takes none. */
export type InputOf<Name extends CommandName> =
  Parameters<(typeof COMMANDS)[Name]> extends [unknown, ...infer Input] ? Input : never;
export type OutputOf<Name extends CommandName> = Awaited<ReturnType<(typeof COMMANDS)[Name]>>;
