import type { Written } from './store.js';

/** Puts every failure of `write` into `committed`, where it may lie until somebody waits for it. */
export function writtenBy<Result>(write: () => Promise<Result>): Written<Result> {
  let committed: Promise<Result>;
  try {
    committed = write();
  } catch (error) {
    committed = Promise.reject(error);
  }
  committed.catch(() => {});
  return { committed };
}
