import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../wire/errors.js';
import { sweep } from './commands/sweep.js';
import type { Supervisor } from './supervisor.js';

/** Sweeps just after each whole second, which is when deadlines fall. Returns the way to stop it. */
export function startSweeper(supervisor: Supervisor): () => Promise<void> {
  const stopping = new AbortController();
  const { signal } = stopping;

  async function loop(): Promise<void> {
    let isBehind = false;
    while (
      await sleep(isBehind ? 0 : 1005 - (Date.now() % 1000), true, { signal, ref: false }).catch(() => false)
    ) {
      isBehind = await sweep(supervisor).catch((error: unknown) => {
        supervisor.publish({ type: 'fault', message: `sweep failed: ${messageOf(error)}` });
        return false;
      });
    }
  }

  const running = loop();
  return () => {
    stopping.abort();
    return running;
  };
}
