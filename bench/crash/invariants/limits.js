import { metersOf } from '../history.js';

/** No cap, budget or grant is overspent, in the end or on the way, and the gate's totals are exact. */
export function* limits({ stories, totals, pressedTools = [] }) {
  const meters = metersOf(stories);
  for (const [meter, { used, limit }] of meters)
    if (used > limit) yield `${meter} ends at ${used} of ${limit}`;
  for (const [meter, total] of Object.entries(totals)) {
    const used = meters.get(meter)?.used ?? 0;
    if (total !== used) yield `the gate counts ${total} for ${meter}, and its calls add up to ${used}`;
  }
  const filled = [...meters]
    .filter(([, { used, limit }]) => used >= limit)
    .map(([meter]) => meter.split(' ')[1]);
  for (const tool of pressedTools)
    if (!filled.includes(tool)) yield `${tool} refused calls before its cap was reached`;

  const held = new Map();
  const changes = stories.flatMap(holdingsOf).sort((left, right) => left.atMs - right.atMs);
  for (const { meter, amount, limit } of changes) {
    held.set(meter, (held.get(meter) ?? 0) + amount);
    if (amount > 0 && held.get(meter) > limit)
      yield `clients held ${held.get(meter)} of ${limit} for ${meter}`;
  }
}

/** A client surely holds a draw from when it hears of the permit until it sends a revoke that may refund it. */
function holdingsOf({ records, draws, keptDraws }) {
  const heard = records.filter(({ answer }) => ['allowed', 'consumed'].includes(answer?.state));
  const fromMs = Math.min(...heard.map(({ endedAtMs }) => endedAtMs));
  const revokedAtMs = records.find(({ verb }) => verb === 'revoke')?.sentAtMs ?? fromMs;
  if (heard.length === 0) return [];
  return draws.flatMap((draw) => {
    const taken = { ...draw, atMs: fromMs };
    if (keptDraws.includes(draw)) return [taken];
    return fromMs < revokedAtMs ? [taken, { ...draw, amount: -draw.amount, atMs: revokedAtMs }] : [];
  });
}
