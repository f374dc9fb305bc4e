import type { ActionCount } from '../../store/store.js';
import type { TrendWindow } from '../../wire/choices.js';
import type { Counts, StateCounts, Trend } from '../../wire/inspection/counts.js';
import { formatTime } from '../../wire/time.js';
import type { SpanMinutes } from '../counts.js';
import { countsByRule, sumCounts, totalCount } from '../counts.js';
import type { Supervisor } from '../supervisor.js';

const BUCKETS: Record<TrendWindow, { span: SpanMinutes; count: number }> = {
  '1h': { span: 1, count: 60 },
  '24h': { span: 60, count: 24 },
  '7d': { span: 360, count: 28 },
};

/** How many actions are in each state, and what waits at each rule. */
export async function counts({ store, policy, queues }: Supervisor): Promise<Counts> {
  // The depths are taken first, because the queues would drain during the read.
  const depths = policy.rules.map(({ key }) => ({ tool: key, depth: queues.depthOf(key) }));
  const byRule = await store.read((view) => countsByRule(view));
  return {
    states: sumCounts(byRule.values()),
    queues: depths.map((queue) => ({ ...queue, pending: byRule.get(queue.tool)?.pending ?? 0 })),
  };
}

/** Counts actions over a window of time. The last bucket is still filling. */
export function trend({ store }: Supervisor, { window }: { window: TrendWindow }): Promise<Trend> {
  const { span, count } = BUCKETS[window];
  const spanMs = span * 60_000;
  return store.read((view) => {
    const firstMs = (Math.floor(view.nowMs / spanMs) - count + 1) * spanMs;
    const byTool = new Map<string, StateCounts>();
    const buckets: Trend['buckets'] = [];
    for (let atMs = firstMs; atMs <= view.nowMs; atMs += spanMs) {
      const byRule = countsByRule(view, { span, atMs });
      buckets.push({ at: formatTime(atMs), ...sumCounts(byRule.values()) });
      for (const [tool, states] of byRule)
        byTool.set(tool, sumCounts([states, byTool.get(tool) ?? sumCounts([])]));
    }
    const tools = Array.from(byTool, ([tool, states]) => ({ tool, ...states }));
    tools.sort((left, right) => totalCount(right) - totalCount(left));
    return { window, bucket_seconds: span * 60, buckets, tools };
  });
}

/** Counts the actions asked since `sinceMs`, by tool and present state. */
export function tally(supervisor: Supervisor, { sinceMs }: { sinceMs: number }): Promise<ActionCount[]> {
  return supervisor.store.countActions(sinceMs);
}
