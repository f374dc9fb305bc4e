import type { View } from '../store.js';
import type { Clock } from './clock.js';
import { outcomeOf } from './outcome.js';
import { Overlay } from './overlay.js';
import type { Pool } from './pool.js';
import { viewOver } from './view.js';

/** Runs `work` until it has needed no guess. All that it sees comes from one snapshot, so it takes no lock. */
export async function read<Result>(pool: Pool, clock: Clock, work: (view: View) => Result): Promise<Result> {
  const overlay = new Overlay();
  outcomeOf(() => work(viewOver(overlay, clock.guess())));
  const settle = await pool.inSnapshot(async (sql) => {
    const [, nowMs] = await Promise.all([overlay.fetchMissing(sql), clock.read(sql)]);
    for (;;) {
      overlay.rewind();
      const outcome = outcomeOf(() => work(viewOver(overlay, nowMs)));
      if (!overlay.hasGuessed) return outcome;
      await overlay.fetchMissing(sql);
    }
  });
  return settle();
}
