import type { ActionCount } from '../../store/store.js';
import type { Supervisor } from '../supervisor.js';

/** How the actions asked since `sinceMs` now stand, by tool and state. */
export function tally(supervisor: Supervisor, { sinceMs }: { sinceMs: number }): Promise<ActionCount[]> {
  return supervisor.store.countActions(sinceMs);
}
