import { once } from 'node:events';

/** The handlers stay, because npm passes on a Ctrl-C that the terminal has sent already. */
export function nextStopSignal(): Promise<unknown> {
  const signals = ['SIGTERM', 'SIGINT'] as const;
  for (const signal of signals) process.on(signal, () => {});
  return Promise.race(signals.map((signal) => once(process, signal)));
}
