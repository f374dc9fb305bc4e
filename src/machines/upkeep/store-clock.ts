import type { Engine } from '../engine.js';

const COMPARE_MS = 10_000;
/** An answer slower than this is ignored, because it says too little about when the store read its clock. */
const SLOWEST_ANSWER_MS = 500;

/** Gives the entrances a shared store's time: this machine's clock, corrected against the store's every few seconds. */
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
