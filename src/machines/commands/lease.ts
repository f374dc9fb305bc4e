import type { Shelf } from '../../store/store.js';
import type { Supervisor } from '../supervisor.js';

/** Work that one replica does for all. */
type Duty = 'telegram' | 'retention';

/** The id of each holder. */
const LEASES: Shelf<string> = { name: 'leases' };

/** Takes a free lease or renews this replica's own, and says whether it now holds it. */
export function holdLease(
  supervisor: Supervisor,
  { duty, lifeMs }: { duty: Duty; lifeMs: number },
): Promise<boolean> {
  const { id } = supervisor;
  return supervisor.runForGate(({ transaction }) => {
    if ((transaction.get(LEASES, duty) ?? id) !== id) return false;
    transaction.put(LEASES, duty, id, transaction.nowMs + lifeMs);
    return true;
  });
}

export function dropLease(supervisor: Supervisor, { duty }: { duty: Duty }): Promise<void> {
  return supervisor.runForGate(({ transaction }) => {
    if (transaction.get(LEASES, duty) === supervisor.id) transaction.delete(LEASES, duty);
  });
}
