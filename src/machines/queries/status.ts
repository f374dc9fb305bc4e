import type { Table } from '../../store/store.js';
import { type Grant, liveGrants } from '../approvals/grants.js';
import { countContainments } from '../controls/containment.js';
import { freezeOf } from '../controls/freeze.js';
import type { Freeze } from '../controls/holds.js';
import { countsByRule, sumCounts } from '../counts.js';
import { usedOf } from '../permits/totals.js';
import type { Supervisor } from '../supervisor.js';
import { type Replica, rosterOf } from '../upkeep/roster.js';
import { counts } from './counts.js';

export interface Status {
  nowMs: number;
  freeze?: Freeze;
  containedCount: number;
  pendingCount: number;
  grants: Grant[];
  /** Every daily cap, with today's total. Amounts are exact, in decimal. */
  caps: { tool: string; rule: string; used: string; limit: string }[];
  /** Absent unless the store is shared. */
  replicas?: (Replica & { isSelf: boolean; hasSamePolicy: boolean })[];
}

export function status({ id, store, policy }: Supervisor): Promise<Status> {
  return store.read((view) => ({
    nowMs: view.nowMs,
    freeze: freezeOf(view),
    containedCount: countContainments(view),
    pendingCount: sumCounts(countsByRule(view).values()).pending,
    grants: liveGrants(view, policy),
    replicas: store.isShared
      ? rosterOf(view).map((replica) => ({
          ...replica,
          isSelf: replica.id === id,
          hasSamePolicy: replica.policy === policy.fingerprint(),
        }))
      : undefined,
    caps: policy.rules.flatMap(({ key, caps }) =>
      caps.map((cap) => ({
        tool: key,
        rule: cap.rule,
        used: usedOf(view, policy, cap, { tool: key }),
        limit: cap.max.toFixed(),
      })),
    ),
  }));
}

/** The engine's part of a scrape, in Prometheus's text format. It waits in no queue. */
export async function metrics(supervisor: Supervisor): Promise<string> {
  const { meters, store } = supervisor;
  if (!meters) return '';
  const { states, queues } = await counts(supervisor);
  const freeze = await store.read(freezeOf);
  for (const [state, count] of Object.entries(states)) meters.actions.set({ state }, count);
  meters.openApprovals.set(states.pending);
  meters.frozen.set(freeze ? 1 : 0);
  const roster = store.isShared ? await store.read(rosterOf) : [];
  meters.replicas.set(Math.max(roster.length, 1));
  meters.policies.set(Math.max(new Set(roster.map(({ policy }) => policy)).size, 1));
  // A reload may have removed a tool.
  meters.queueDepth.reset();
  for (const { tool, depth } of queues) meters.queueDepth.set({ tool }, depth);
  return meters.registry.metrics();
}

const PROBES: Table<number> = { name: 'probes' };

/** Resolves if the store can commit a write now, which is what being ready means. */
export function probe(supervisor: Supervisor): Promise<void> {
  return supervisor.write(({ transaction }) => transaction.put(PROBES, 'ready', transaction.nowMs));
}

export function now({ store }: Supervisor): Promise<number> {
  return store.read((view) => view.nowMs);
}
