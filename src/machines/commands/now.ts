import type { Supervisor } from '../supervisor.js';

export function now({ store }: Supervisor): Promise<number> {
  return store.read((view) => view.nowMs);
}
