const SECOND_MS = 1000;
const MINUTE_MS = 60 * SECOND_MS;
const HOUR_MS = 60 * MINUTE_MS;
const DAY_MS = 24 * HOUR_MS;
/** Go's own ceiling, 2^63 nanoseconds. */
const LONGEST_MS = 9_223_372_036_854;

const UNIT_MS: Record<string, number> = {
  ns: 1e-6,
  us: 1e-3,
  µs: 1e-3,
  μs: 1e-3,
  ms: 1,
  s: SECOND_MS,
  m: MINUTE_MS,
  h: HOUR_MS,
  d: DAY_MS,
};
const PART = /(\d+(?:\.\d*)?|\.\d+)(ns|us|µs|μs|ms|s|m|h|d)/gy;

/** Milliseconds, rounded up, of a Go duration (`30s`, `1h30m`, `0`) or of days (`7d`). Never negative. */
export function parseDurationMs(text: string): number | undefined {
  const parts = text.trim().replace(/^\+/, '');
  if (parts === '0') return 0;
  let totalMs = 0;
  let read = 0;
  for (const [part, count, unit = ''] of parts.matchAll(PART)) {
    totalMs += Number(count) * (UNIT_MS[unit] ?? Number.NaN);
    read += part.length;
  }
  if (read === 0 || read < parts.length || totalMs > LONGEST_MS) return undefined;
  // Rounding to nanoseconds first keeps 1.1s from becoming 1101 ms.
  return Math.ceil(Number(totalMs.toFixed(6)));
}

/** A span for people, in its two largest units: `3h59m`, `45s`. */
export function formatDuration(spanMs: number): string {
  const parts = [
    [Math.floor(spanMs / DAY_MS), 'd'],
    [Math.floor(spanMs / HOUR_MS) % 24, 'h'],
    [Math.floor(spanMs / MINUTE_MS) % 60, 'm'],
    [Math.floor(spanMs / SECOND_MS) % 60, 's'],
  ] as const;
  const largest = parts.findIndex(([count]) => count > 0);
  if (largest < 0) return '0s';
  return parts
    .slice(largest, largest + 2)
    .map(([count, unit]) => (count > 0 ? `${count}${unit}` : ''))
    .join('');
}
