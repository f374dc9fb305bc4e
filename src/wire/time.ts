/** A busy gate writes the same few seconds thousands of times. */
const recent = new Map<number, string>();
const RECENT_SECONDS = 64;

/** RFC 3339 in UTC and whole seconds, as every time on the wire is. */
export function formatTime(atMs: number): string {
  const second = Math.floor(atMs / 1000);
  let text = recent.get(second);
  if (text === undefined) {
    text = `${new Date(atMs).toISOString().slice(0, -5)}Z`;
    if (recent.size >= RECENT_SECONDS) recent.clear();
    recent.set(second, text);
  }
  return text;
}

/** The UTC day that totals are booked to: `2031-04-09`. */
export function dayOf(atMs: number): string {
  return formatTime(atMs).slice(0, 10);
}

const RFC_3339 = /^(\d{4}-\d\d-\d\d)T(?:[01]\d|2[0-3]):\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)$/i;

/** The instant of an RFC 3339 time. `Date.parse` alone would take local times, and 30 February. */
export function parseTimeMs(text: string): number | undefined {
  const day = RFC_3339.exec(text)?.[1];
  const atMs = day === undefined ? Number.NaN : Date.parse(text);
  return !Number.isNaN(atMs) && dayOf(Date.parse(`${day}T00:00:00Z`)) === day ? atMs : undefined;
}
