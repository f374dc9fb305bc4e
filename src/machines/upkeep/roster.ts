/** The servers that share a store. Each renews its own entry, and removes those that have fallen silent. */
import type { Policy } from '../../policy/policy.js';
import type { Table, View } from '../../store/store.js';
import type { Turn } from '../turn.js';

export interface Replica {
  id: string;
  host: string;
  /** The fingerprint of its policy. */
  policy: string;
  seenAtMs: number;
  /** The replica has reached the store without a break since this time. */
  steadySinceMs: number;
}

/** Entries do not expire: after an outage of the database, every replica would take the others for dead. */
export const ROSTER: Table<Replica> = { name: 'replicas' };
const SILENCE_MS = 15_000;

/** The roster is empty if the store is not shared. */
export function rosterOf(view: View): Replica[] {
  return view.list(ROSTER).map(([, replica]) => replica);
}

/** Says whether any replica runs another policy, under which an action that is outdated here may still be valid. */
export function isContested(view: View, { fingerprint }: Policy): boolean {
  return rosterOf(view).some(({ policy }) => policy !== fingerprint());
}

/** Renews this replica's entry, and removes and returns the silent ones. Time when it was cut off itself does not count. */
export function signRoster(
  { transaction, policy }: Turn,
  { id, host }: Pick<Replica, 'id' | 'host'>,
): Replica[] {
  const { nowMs } = transaction;
  const roster = rosterOf(transaction);
  const last = roster.find((replica) => replica.id === id);
  const steadySinceMs = last && Math.abs(nowMs - last.seenAtMs) < SILENCE_MS / 2 ? last.steadySinceMs : nowMs;
  transaction.put(ROSTER, id, { id, host, policy: policy.fingerprint(), seenAtMs: nowMs, steadySinceMs });
  // An entry dated ahead was written before the clock was set back.
  const silent = roster.filter(
    ({ seenAtMs }) => Math.min(Math.abs(nowMs - seenAtMs), nowMs - steadySinceMs) >= SILENCE_MS,
  );
  for (const replica of silent) transaction.delete(ROSTER, replica.id);
  return silent;
}
