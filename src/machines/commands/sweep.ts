import { expireOverdue } from '../actions.js';
import { isContested } from '../replicas/roster.js';
import { forgetIdleRuns, isIdleCheckDue } from '../runs/idle.js';
import type { Supervisor } from '../supervisor.js';

/** Small enough that asks get their turns between the batches of a long backlog. */
const BATCH = 200;
const IDLE_BATCH = 10;

/** Expires what is overdue and erases stale records, a batch of each. Says whether more is waiting. */
export async function sweep(supervisor: Supervisor): Promise<boolean> {
  const isDue = await supervisor.store.read((view) => view.overdueActionIds(1).length > 0);
  const expired = isDue ? await supervisor.runForGate((turn) => expireOverdue(turn, BATCH)) : 0;
  // Another policy may let runs idle for longer.
  const mayBeIdle = await supervisor.store.read(
    (view) => isIdleCheckDue(view) && !isContested(view, supervisor.policy),
  );
  const checked = mayBeIdle ? await supervisor.runForGate((turn) => forgetIdleRuns(turn, IDLE_BATCH)) : 0;
  const pruned = await supervisor.store.prune(BATCH);
  return expired === BATCH || checked === IDLE_BATCH || pruned === BATCH;
}
