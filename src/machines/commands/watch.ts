import type { Shelf, View } from '../../store/store.js';
import type { Supervisor } from '../supervisor.js';

/** For each action, the replicas that hold a long poll on it, and until when. */
const WATCHERS: Shelf<Record<string, number>> = { name: 'watchers' };

/** Says how long this replica's long polls may yet wait for an action, for a hang-up at another to see. */
export function watch(
  supervisor: Supervisor,
  { actionId, forMs }: { actionId: string; forMs: number },
): Promise<void> {
  return supervisor.runForGate(({ transaction }) => {
    const { nowMs } = transaction;
    const all = { ...transaction.get(WATCHERS, actionId), [supervisor.id]: nowMs + Math.ceil(forMs) };
    const live = Object.entries(all).filter(([, untilMs]) => untilMs > nowMs);
    if (live.length === 0) transaction.delete(WATCHERS, actionId);
    else transaction.put(WATCHERS, actionId, Object.fromEntries(live), Math.max(...Object.values(all)));
  });
}

export function isWatched(view: View, actionId: string): boolean {
  return view.get(WATCHERS, actionId) !== undefined;
}
