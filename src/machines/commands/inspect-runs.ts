import type { View } from '../../store/store.js';
import { SallyportError } from '../../wire/errors.js';
import type { RunDetail, RunList, RunSummary } from '../../wire/inspection/runs.js';
import { formatTime } from '../../wire/time.js';
import { quoted } from '../../wire/visible.js';
import { totalOf } from '../census.js';
import { isRunContained } from '../containment.js';
import { budgetsOf } from '../inspection/budgets.js';
import { type Activity, activityOf, recentRuns } from '../runs/activity.js';
import { keyOf, lineageOf, RUNS, type RunAddress } from '../runs/run.js';
import type { Supervisor } from '../supervisor.js';
import { listActions } from './inspect-actions.js';

interface Paging {
  limit: number;
  after?: string;
}

/** The runs that have asked something, the most recently active first. */
export function listRuns({ store }: Supervisor, { limit, after }: Paging): Promise<RunList> {
  return store.read((view) => {
    const { runs, cursor } = recentRuns(view, limit, after);
    return { runs: runs.map((activity) => runSummaryOf(view, activity)), next: cursor };
  });
}

export async function runDetail(
  supervisor: Supervisor,
  query: Paging & { run: RunAddress },
): Promise<RunDetail> {
  const { run } = query;
  const standing = await supervisor.store.read((view) => {
    const activity = activityOf(view, run);
    return (
      activity && { run: runSummaryOf(view, activity), budgets: budgetsOf(view, supervisor.policy, run) }
    );
  });
  if (!standing) {
    const owner = run.caller === undefined ? 'the shared token' : `caller ${quoted(run.caller)}`;
    throw new SallyportError('not_found', `${owner} has no run ${quoted(run.runId)}`);
  }
  const { actions, next } = await listActions(supervisor, query);
  return { ...standing, calls: actions, next };
}

function runSummaryOf(view: View, activity: Activity): RunSummary {
  const lineage = lineageOf(view, activity);
  return {
    run_id: activity.runId,
    caller: activity.caller,
    agent: activity.agent,
    parent_run_id: lineage.at(-2),
    status: statusOf(view, activity, lineage),
    calls: totalOf(activity.states),
    states: activity.states,
    last_tool: activity.lastTool,
    started_at: formatTime(activity.startedAtMs),
    active_at: formatTime(activity.activeAtMs),
  };
}

function statusOf(view: View, activity: Activity, lineage: string[]): RunSummary['status'] {
  if (isRunContained(view, activity)) return 'contained';
  const runs = lineage.map((runId) => view.get(RUNS, keyOf({ caller: activity.caller, runId })));
  if (runs.some((run) => run?.isTerminated)) return 'terminated';
  return activity.isEnded ? 'ended' : 'open';
}
