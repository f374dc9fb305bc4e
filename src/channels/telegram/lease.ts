import { messageOf } from '../../wire/errors.js';
import { pause } from './backoff.js';
import type { Bot } from './bot.js';

const RENEW_MS = 1000;
const LIFE_MS = 10_000;
/** A holder that cannot renew gives up this long before another may take over, which lets its outbox drain. */
const MARGIN_MS = 3000;

interface Lease {
  /** Stops competing. The lease stays this replica's until it is dropped or runs out. */
  stop(): Promise<void>;
  drop(): Promise<void>;
}

/** Competes with the other replicas for the bot, since Telegram lets only one program poll it. */
export function competeForBot(
  { engine, logger }: Pick<Bot, 'engine' | 'logger'>,
  onChange: (isHeld: boolean) => void,
): Lease {
  const stopper = new AbortController();
  let isHeld = false;
  let giveUp: NodeJS.Timeout | undefined;

  function become(holds: boolean): void {
    if (holds === isHeld || stopper.signal.aborted) return;
    isHeld = holds;
    logger.info(`telegram: this replica ${holds ? 'now runs' : 'no longer runs'} the bot`);
    onChange(holds);
  }

  async function renew(): Promise<void> {
    // From before the request, so that a late answer cannot make the lease seem longer than it is.
    const safeUntilMs = performance.now() + LIFE_MS - MARGIN_MS;
    const holds = await engine.call('holdLease', { duty: 'telegram', lifeMs: LIFE_MS });
    const leftMs = safeUntilMs - performance.now();
    clearTimeout(giveUp);
    giveUp = setTimeout(become, Math.max(leftMs, 0), false).unref();
    become(holds && leftMs > 0);
  }

  const complain = (error: unknown): void => logger.debug(`telegram: the lease: ${messageOf(error)}`);

  async function compete(): Promise<void> {
    while (!stopper.signal.aborted) {
      await renew().catch(complain);
      await pause(RENEW_MS, stopper.signal);
    }
    clearTimeout(giveUp);
  }

  const competing = compete();
  return {
    stop() {
      stopper.abort();
      return competing;
    },
    drop: () => engine.call('dropLease', { duty: 'telegram' }).catch(complain),
  };
}
