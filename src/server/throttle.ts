const FAILURES = 10;
const WINDOW_MS = 60_000;

export class TooManyFailures extends Error {
  constructor(readonly retryAfterSeconds: number) {
    super(`too many wrong tokens or codes; try again in ${retryAfterSeconds}s`);
  }
}

export interface Throttle {
  /** Throws while the failures of the last minute are at their limit. */
  check(): void;
  countFailure(): void;
}

/** One count for the whole server, since a guesser can change address and a proxy gives everyone the same. */
export function createThrottle(clock: () => number): Throttle {
  let failuresAtMs: number[] = [];
  return {
    check() {
      const oldestAtMs = failuresAtMs.at(-FAILURES);
      const waitMs = oldestAtMs === undefined ? 0 : oldestAtMs + WINDOW_MS - clock();
      if (waitMs > 0) throw new TooManyFailures(Math.ceil(waitMs / 1000));
    },
    countFailure() {
      failuresAtMs = [...failuresAtMs, clock()].slice(-FAILURES);
    },
  };
}
