import { useSyncExternalStore } from 'react';

const listeners = new Set<() => void>();
let skewMs = 0;
let nowMs = Date.now();

function tick(): void {
  nowMs = Date.now() + skewMs;
  for (const listener of listeners) listener();
}
setInterval(tick, 1000);

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** Deadlines are the gate's, so a countdown must not trust the browser's clock. */
export function setGateTime(now: string): void {
  skewMs = Date.parse(now) - Date.now();
  tick();
}

/** The gate's time in milliseconds. It renders again every second. */
export function useNow(): number {
  return useSyncExternalStore(subscribe, () => nowMs);
}

/** Text that depends on the gate's time. It renders again only when the text changes. */
export function useTimeText(textAt: (nowMs: number) => string): string {
  return useSyncExternalStore(subscribe, () => textAt(nowMs));
}
