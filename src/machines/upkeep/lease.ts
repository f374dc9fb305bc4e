import type { ChannelName } from '../../policy/config/channels.js';
import { type Deadline, deadlineIn, isDue } from '../../store/clock.js';
import type { Table } from '../../store/store.js';
import type { Supervisor } from '../supervisor.js';

/** Work that one replica does for all: pruning, or running a channel. */
type Duty = 'retention' | ChannelName;

const LEASES: Table<Deadline & { holder: string }> = { name: 'leases' };

/** Takes a free lease or renews this replica's own, and says whether it now holds it. */
export function holdLease(
  supervisor: Supervisor,
  { duty, lifeMs }: { duty: Duty; lifeMs: number },
): Promise<boolean> {
  const { id } = supervisor;
  return supervisor.write(({ transaction }) => {
    const lease = transaction.get(LEASES, duty);
    if (lease && lease.holder !== id && !isDue(transaction, lease)) return false;
    const deadline = deadlineIn(transaction, lifeMs);
    transaction.put(LEASES, duty, { holder: id, ...deadline }, deadline.expiresAtMs);
    return true;
  });
}

export function dropLease(supervisor: Supervisor, { duty }: { duty: Duty }): Promise<void> {
  return supervisor.write(({ transaction }) => {
    if (transaction.get(LEASES, duty)?.holder === supervisor.id) transaction.delete(LEASES, duty);
  });
}
