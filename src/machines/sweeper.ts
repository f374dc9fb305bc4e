import { messageOf } from '../wire/errors.js';
import { sweep } from './commands/sweep.js';
import { startRounds } from './rounds.js';
import type { Supervisor } from './supervisor.js';

/** Sweeps just after each whole second, which is when deadlines fall. Returns the way to stop it. */
export function startSweeper(supervisor: Supervisor): () => Promise<void> {
  return startRounds(untilNextSecondMs(), async () => {
    const isBehind = await sweep(supervisor).catch((error: unknown) => {
      supervisor.publish({ type: 'fault', message: `sweep failed: ${messageOf(error)}` });
      return false;
    });
    return isBehind ? 0 : untilNextSecondMs();
  });
}

function untilNextSecondMs(): number {
  return 1005 - (Date.now() % 1000);
}
