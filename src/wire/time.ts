/** RFC 3339 in UTC and whole seconds, as every time on the wire is. */
export function formatTime(atMs: number): string {
  return `${new Date(atMs).toISOString().slice(0, -5)}Z`;
}

/** The UTC day that totals are booked to: `2031-04-09`. */
export function dayOf(atMs: number): string {
  return new Date(atMs).toISOString().slice(0, 10);
}
