import { addAbortListener } from 'node:events';

/** Stops waiting for work that cannot itself be stopped, such as a DNS lookup. */
export function abortable<Result>(work: Promise<Result>, signal: AbortSignal | undefined): Promise<Result> {
  return new Promise((resolve, reject) => {
    const listener = signal && addAbortListener(signal, () => reject(signal.reason));
    work.then(resolve, reject).finally(() => listener?.[Symbol.dispose]());
  });
}
