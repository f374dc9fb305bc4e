import { setTimeout as sleep } from 'node:timers/promises';

/** Repeats `round`, which returns the pause before the next. The returned function stops it, and waits for it to end. */
export function startRounds(firstPauseMs: number, round: () => Promise<number>): () => Promise<void> {
  const stopping = new AbortController();
  const { signal } = stopping;

  async function loop(): Promise<void> {
    let pauseMs = firstPauseMs;
    while (await sleep(pauseMs, true, { signal, ref: false }).catch(() => false)) pauseMs = await round();
  }

  const running = loop();
  return () => {
    stopping.abort();
    return running;
  };
}
