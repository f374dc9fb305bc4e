const FAILURES = 10;
const WINDOW_MS = 60_000;

export class TooManyFailures extends Error {
  constructor(readonly retryAfterSeconds: number) {
    super(`too many wrong tokens or codes; try again in ${retryAfterSeconds}s`);
  }
}

/** Counts wrong tokens for the whole server. An address is easily changed, or shared behind a proxy. */
export class Throttle {
  private failuresAtMs: number[] = [];

  constructor(private readonly clock: () => number) {}

  /** Throws while the failures of the last minute are at their limit. */
  check(): void {
    const oldestAtMs = this.failuresAtMs.at(-FAILURES);
    const waitMs = oldestAtMs === undefined ? 0 : oldestAtMs + WINDOW_MS - this.clock();
    if (waitMs > 0) throw new TooManyFailures(Math.ceil(waitMs / 1000));
  }

  countFailure(): void {
    this.failuresAtMs = [...this.failuresAtMs, this.clock()].slice(-FAILURES);
  }
}
