import type { Logger } from 'pino';
import type { Engine } from '../machines/engine.js';
import { messageOf } from '../wire/errors.js';

const REMEMBER_MS = 1000;

/** Whether the store can commit. Anyone may ask and each probe is a write, so one probe serves a second. */
export function watchReadiness(engine: Engine, clock: () => number, logger: Logger): () => Promise<boolean> {
  let last: { atMs: number; isReady: Promise<boolean> } | undefined;

  async function probe(): Promise<boolean> {
    try {
      await engine.call('probe');
      return true;
    } catch (error) {
      logger.error({ cause: messageOf(error) }, 'not ready');
      return false;
    }
  }

  return () => {
    if (!last || Math.abs(clock() - last.atMs) >= REMEMBER_MS) last = { atMs: clock(), isReady: probe() };
    return last.isReady;
  };
}
