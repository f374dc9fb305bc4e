import { freezeOf } from '../freeze.js';
import { rosterOf } from '../replicas/roster.js';
import type { Supervisor } from '../supervisor.js';
import { counts } from './inspect-counts.js';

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
