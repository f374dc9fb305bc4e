import type { Logger } from 'pino';
import type { Engine } from '../machines/engine.js';
import { messageOf } from '../wire/errors.js';

const REMEMBER_MS = 1000;
/** A load balancer waits about this long, and a database that hangs takes far longer to time out. */
const PATIENCE_MS = 1000;

/** Whether the store can commit. Anyone may ask and each probe is a write, so one probe serves a second. */
export function watchReadiness(engine: Engine, clock: () => number, logger: Logger): () => Promise<boolean> {
  let last: { atMs: number; isReady: Promise<boolean> } | undefined;
  /** While a probe hangs its answer stands, so that no others pile up behind it. */
  let isProbing = false;

  function probe(): Promise<boolean> {
    isProbing = true;
    return new Promise<void>((resolve, reject) => {
      const timer = setTimeout(reject, PATIENCE_MS, new Error(`no commit within ${PATIENCE_MS} ms`));
      engine
        .call('probe')
        .finally(() => {
          isProbing = false;
          clearTimeout(timer);
        })
        .then(resolve, reject);
    }).then(
      () => true,
      (error: unknown) => {
        logger.error({ cause: messageOf(error) }, 'not ready');
        return false;
      },
    );
  }

  return () => {
    if (!last || (!isProbing && Math.abs(clock() - last.atMs) >= REMEMBER_MS))
      last = { atMs: clock(), isReady: probe() };
    return last.isReady;
  };
}
