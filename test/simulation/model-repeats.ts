/** What the model remembers of identical calls. */
import { type Action, type Asked, type Call, haltOf, type Model } from './model.js';
import { LIMITS, MINUTE_MS } from './policy.js';

/** Enough to be refused again. */
const likenessOf = ({ agent, tool, tenths }: Asked): string => `${agent} ${tool} ${tenths}`;

/** Enough to share a yes. A call that draws on a budget is the same only within its run. */
function identityOf(call: Asked): string {
  const hasBudget = LIMITS[call.tool].some(({ kind }) => kind === 'budget');
  return `${likenessOf(call)} ${call.precondition} ${call.terms} ${hasBudget && call.run}`;
}

const KEYS = {
  prompted: likenessOf,
  'denied by a human': likenessOf,
  'denied by a rule': identityOf,
  approved: identityOf,
};
type Fact = keyof typeof KEYS;

export function remember({ memories, nowMs, settings }: Model, fact: Fact, call: Asked, value = ''): void {
  if (settings.repeatMinutes === 0) return;
  const key = `${fact} ${KEYS[fact](call)}`;
  memories[key] = [...(memories[key] ?? []), { atMs: nowMs, value }];
}

/** Oldest first, and only from inside the window. */
export function recall({ memories, nowMs, settings, cases }: Model, fact: Fact, call: Asked): string[] {
  const all = memories[`${fact} ${KEYS[fact](call)}`] ?? [];
  const recent = all.filter(({ atMs }) => nowMs < atMs + settings.repeatMinutes * MINUTE_MS);
  if (recent.length < all.length) cases.add('a repeat comes after the window');
  return recent.map(({ value }) => value);
}

/** The open prompt that this ask can join without outliving its own deadline. */
export function twinOf(model: Model, asked: Asked, { expiresAtMs = Infinity }: Call): Action | undefined {
  if (model.settings.repeatMinutes === 0) return undefined;
  return Object.values(model.actions)
    .filter((other) => other.state === 'pending' && other.isJoinable && !haltOf(model, other))
    .find((other) => identityOf(other) === identityOf(asked) && other.expiresAtMs <= expiresAtMs);
}
