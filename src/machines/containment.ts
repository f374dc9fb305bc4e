import type { Containable } from '../guards/guard.js';
import type { Shelf, View } from '../store/store.js';
import type { Binding } from '../wire/action.js';
import { recordChange } from './receipts.js';
import { lineageOf } from './runs/run.js';
import type { Turn } from './turn.js';

export interface Target {
  kind: Containable;
  id: string;
}

export interface Containment extends Target {
  /** An operator, or the rule of the guard that did it. */
  by: string;
  reason?: string;
  atMs: number;
}

export const CONTAINMENTS: Shelf<Containment> = { name: 'containments' };

const MCP_TOOL = /^mcp__(.+?)__/;

export function keyOf({ kind, id }: Target): string {
  return `${kind} ${id.trim().normalize()}`;
}

/** Everything that an action can be contained by. A run is also held by the containment of an ancestor. */
export function targetsOf(view: View, binding: Binding): Target[] {
  const ids: [Containable, string | undefined][] = [
    ...lineageOf(view, binding).map((runId): [Containable, string] => ['run', runId]),
    ['agent', binding.agent],
    ['server', binding.server],
    ['server', MCP_TOOL.exec(binding.tool)?.[1]],
    ['caller', binding.caller],
  ];
  return ids.flatMap(([kind, id]) => (id ? [{ kind, id }] : []));
}

export function containmentOf(view: View, binding: Binding): Containment | undefined {
  if (view.list(CONTAINMENTS, '', 1).length === 0) return undefined;
  return targetsOf(view, binding)
    .map((target) => view.get(CONTAINMENTS, keyOf(target)))
    .find((found) => found !== undefined);
}

/** Containing what is contained already changes nothing. */
export function putInContainment(
  turn: Turn,
  order: Omit<Containment, 'atMs'>,
): { changed: boolean; containment: Containment } {
  const earlier = turn.transaction.get(CONTAINMENTS, keyOf(order));
  if (earlier) return { changed: false, containment: earlier };
  const containment = { ...order, atMs: turn.transaction.nowMs };
  turn.transaction.put(CONTAINMENTS, keyOf(order), containment);
  recordChange(turn, {
    decision: 'contain',
    reason: `${keyOf(order)} contained`,
    operator: order.by,
    note: order.reason,
  });
  return { changed: true, containment };
}
