import type { Policy } from '../../policy/policy.js';
import type { View } from '../../store/store.js';
import { SallyportError } from '../../wire/errors.js';
import type { RunDetail, RunList, RunSummary } from '../../wire/inspection/actions.js';
import { formatTime } from '../../wire/time.js';
import { quoted } from '../../wire/visible.js';
import { isRunContained } from '../controls/containment.js';
import { totalCount } from '../counts.js';
import { toolsChargedTo, usedOf } from '../permits/totals.js';
import { type Activity, activityOf, recentRuns } from '../runs/activity.js';
import { isTerminated, keyOfTree, lineageOf, type RunAddress } from '../runs/run.js';
import type { Supervisor } from '../supervisor.js';
import { listActions } from './actions.js';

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
  const found = await supervisor.store.read((view) => {
    const activity = activityOf(view, run);
    return (
      activity && { run: runSummaryOf(view, activity), budgets: budgetsOf(view, supervisor.policy, run) }
    );
  });
  if (!found) {
    const owner = run.caller === undefined ? 'the shared token' : `caller ${quoted(run.caller)}`;
    throw new SallyportError('not_found', `${owner} has no run ${quoted(run.runId)}`);
  }
  const { actions, next } = await listActions(supervisor, query);
  return { ...found, calls: actions, next };
}

function runSummaryOf(view: View, activity: Activity): RunSummary {
  const lineage = lineageOf(view, activity);
  return {
    run_id: activity.runId,
    caller: activity.caller,
    agent: activity.agent,
    parent_run_id: lineage.at(-2),
    status: statusOf(view, activity),
    calls: totalCount(activity.states),
    states: activity.states,
    last_tool: activity.lastTool,
    started_at: formatTime(activity.startedAtMs),
    active_at: formatTime(activity.activeAtMs),
  };
}

function statusOf(view: View, activity: Activity): RunSummary['status'] {
  if (isRunContained(view, activity)) return 'contained';
  if (isTerminated(view, activity)) return 'terminated';
  return activity.isEnded ? 'ended' : 'open';
}

/** Lists what a run's tree has used of each budget. A budget for one tool is listed once that tool has been charged. */
function budgetsOf(view: View, policy: Policy, address: RunAddress): RunDetail['budgets'] {
  const treeKey = keyOfTree(address, lineageOf(view, address));
  const tools = toolsChargedTo(view, treeKey);
  return policy.guards.calls.flatMap(({ rule, id, config, budgets, appliesTo }) => {
    if (!budgets) return [];
    const limits = [...budgets.shared, ...tools.filter(appliesTo).flatMap(budgets.forTool)];
    const spender = { treeKey, tool: tools.find(appliesTo) ?? config.tools?.[0] ?? '' };
    return Array.from(new Map(limits.map((limit) => [limit.owner, limit])).values(), (limit) => ({
      rule: limit.owner.replace(id, () => rule),
      used: usedOf(view, policy, limit, spender),
      limit: limit.max.toFixed(),
    }));
  });
}
