import { setTimeout } from 'node:timers/promises';
import { BotApiError } from './bot-api.js';

const FIRST_WAIT_MS = 100;
const LONGEST_WAIT_MS = 15_000;

/** As long as Telegram asks for, else twice as long after each failure in a row. */
export function waitAfterMs(error: unknown, failures: number): number {
  const askedMs = error instanceof BotApiError ? error.retryAfterMs : undefined;
  return askedMs || Math.min(FIRST_WAIT_MS * 2 ** (failures - 1), LONGEST_WAIT_MS);
}

/** Ends early, and quietly, on `stop`. */
export function pause(spanMs: number, stop: AbortSignal): Promise<void> {
  return setTimeout(spanMs, undefined, { signal: stop }).catch(() => {});
}
