/** Running counts of actions by rule and state: for all time, and by when they were asked. */
import type { Policy } from '../policy/policy.js';
import type { StoredAction, Transaction, View } from '../store/store.js';
import { ACTION_STATES, type ActionState } from '../wire/action.js';
import type { StateCounts } from '../wire/inspection/counts.js';

const SPANS_MINUTES = [1, 60, 360] as const;
export type SpanMinutes = (typeof SPANS_MINUTES)[number];

const ALL_TIME = 'all';

/** A rule's key, or nothing for an unlisted tool, so that an agent cannot make up counters by making up names. */
export function scopeOf(policy: Policy, tool: string): string | undefined {
  const scope = policy.ruleFor(tool)?.key ?? '';
  return scope === tool ? undefined : scope;
}

export function countAction(
  transaction: Transaction,
  action: StoredAction,
  state: ActionState,
  by: number,
): void {
  const name = `${state} ${action.scope ?? action.binding.tool}`;
  transaction.count(ALL_TIME, name, by);
  for (const span of SPANS_MINUTES) transaction.count(groupOf(span, action.askedAtMs), name, by);
}

/** For each rule, how many of its actions are in each state: all of them, or those asked in the span that holds `atMs`. */
export function countsByRule(
  view: View,
  when?: { span: SpanMinutes; atMs: number },
): Map<string, StateCounts> {
  const byRule = new Map<string, StateCounts>();
  for (const [name, count] of view.counters(when ? groupOf(when.span, when.atMs) : ALL_TIME)) {
    const gap = name.indexOf(' ');
    const scope = name.slice(gap + 1);
    const counts = byRule.get(scope) ?? sumCounts([]);
    counts[name.slice(0, gap) as ActionState] = count;
    byRule.set(scope, counts);
  }
  return byRule;
}

export function sumCounts(parts: Iterable<StateCounts>): StateCounts {
  const sum = { pending: 0, allowed: 0, denied: 0, expired: 0, consumed: 0 };
  for (const part of parts) for (const state of ACTION_STATES) sum[state] += part[state];
  return sum;
}

export function totalCount(counts: StateCounts): number {
  return ACTION_STATES.reduce((total, state) => total + counts[state], 0);
}

/** Named by its end, so that all the groups which an ask touches sort last, and share a page of the store. */
function groupOf(span: SpanMinutes, atMs: number): string {
  return `${(Math.floor(atMs / 60_000 / span) + 1) * span} ${span}`;
}
