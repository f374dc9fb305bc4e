import { setTimeout as sleep } from 'node:timers/promises';

/** Runs `round` again and again, after the pause that the last one gave. Stopping waits for one under way. */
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
