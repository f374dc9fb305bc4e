/** Records that a channel keeps across restarts. The engine stores them and never looks inside. */
import type { Supervisor } from '../supervisor.js';

interface Place {
  /** The prefix keeps a channel out of the engine's own tables. */
  table: `channel-${string}`;
  key: string;
}

export function recall({ store }: Supervisor, { table }: Pick<Place, 'table'>): Promise<[string, unknown][]> {
  return store.read((view) => view.list({ name: table }));
}

/** Stores a record, or deletes it when there is no value. */
export function remember(
  supervisor: Supervisor,
  { table, key, value }: Place & { value?: unknown },
): Promise<void> {
  return supervisor.write(({ transaction }) => {
    if (value === undefined) transaction.delete({ name: table }, key);
    else transaction.put({ name: table }, key, value);
  });
}

/** Says whether a chat message is new, so that one delivered again within `lifeMs` does not run twice. */
export function claimMessage(
  supervisor: Supervisor,
  { table, key, lifeMs }: Place & { lifeMs: number },
): Promise<boolean> {
  return supervisor.write(({ transaction }) => {
    if (transaction.get({ name: table }, key)) return false;
    transaction.put({ name: table }, key, true, transaction.nowMs + lifeMs);
    return true;
  });
}
