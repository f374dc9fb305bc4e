import type { Engine } from '../engine.js';

const COMPARE_MS = 10_000;
/** A slower answer says too little about when the store read its clock. */
const SLOWEST_ANSWER_MS = 500;

/** The clock of a shared store, for the entrances: this machine's own, set right every few seconds. */
export async function followStoreClock(engine: Engine): Promise<{ clock: () => number; stop(): void }> {
  let aheadMs = 0;

  async function compare(slowestMs: number): Promise<void> {
    const askedAtMs = Date.now();
    const nowMs = await engine.call('now').catch(() => undefined);
    const tookMs = Date.now() - askedAtMs;
    if (nowMs !== undefined && tookMs <= slowestMs) aheadMs = Math.round(nowMs - askedAtMs - tookMs / 2);
  }

  await compare(Number.POSITIVE_INFINITY);
  const timer = setInterval(() => compare(SLOWEST_ANSWER_MS), COMPARE_MS).unref();
  return { clock: () => Date.now() + aheadMs, stop: () => clearInterval(timer) };
}
