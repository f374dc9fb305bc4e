import { censusOf, sumOf } from '../census.js';
import { countContainments } from '../containment.js';
import { type Freeze, freezeOf } from '../freeze.js';
import { type Grant, liveGrants } from '../grants.js';
import { type Replica, rosterOf } from '../replicas/roster.js';
import type { Supervisor } from '../supervisor.js';
import { usedOf } from '../totals.js';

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
    pendingCount: sumOf(censusOf(view).values()).pending,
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
