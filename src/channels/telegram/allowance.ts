export const ALLOWANCE_WINDOW_MS = 60_000;

/** Takes one of the `limit` uses that `key` has in any minute, if one is left. Keys must be few. */
type Allowance = (key: string, limit: number) => boolean;

export function createAllowance(clock: () => number): Allowance {
  const uses = new Map<string, number[]>();
  return (key, limit) => {
    const nowMs = clock();
    const recent = (uses.get(key) ?? []).filter((atMs) => nowMs - atMs < ALLOWANCE_WINDOW_MS);
    if (recent.length >= limit) return false;
    uses.set(key, [...recent, nowMs]);
    return true;
  };
}
