import type { Table, Transaction, View } from '../../store/store.js';
import type { Binding } from '../../wire/action.js';
import type { Containable } from '../../wire/choices.js';
import { SallyportError } from '../../wire/errors.js';
import { LIMITS } from '../../wire/limits.js';
import type { ContainmentState } from '../../wire/operating.js';
import { formatTime } from '../../wire/time.js';
import { recordChange } from '../receipts.js';
import { lineageOf, type RunAddress } from '../runs/run.js';
import type { Turn } from '../turn.js';
import type { Containment, Target } from './holds.js';
import { isSound } from './holds.js';

export type StoredContainment = Containment & { key: string };

export const CONTAINMENTS: Table<Containment> = { name: 'containments' };
const MCP_TOOL = /^mcp__(.+?)__/;
const UNREADABLE = 'its record cannot be read; `contain` or `release` mends it';

/** The key names the whole target, so that a damaged record still says what it holds. A second holder adds their name. */
function keyOf({ kind, id, caller }: Target, ...holder: string[]): string {
  return JSON.stringify([kind, normalized(id), caller ?? null, ...holder]);
}

/** Normalising can triple a name, which would then fit neither a store's key nor an order to release it. */
function normalized(id: string): string {
  return [...id.trim().normalize()].slice(0, LIMITS.nameLength).join('').trimEnd();
}

function targetOf(key: string): Target {
  const [kind, id, caller] = JSON.parse(key) as [Containable, string, string | null];
  return { kind, id, caller: caller ?? undefined };
}

/** A record that cannot be read counts as a containment. */
function read(view: View, key: string): StoredContainment | undefined {
  try {
    const stored = view.get(CONTAINMENTS, key);
    if (stored === undefined) return undefined;
    if (isSound(stored)) return { ...stored, ...targetOf(key), key };
  } catch (error) {
    if (!(error instanceof SallyportError)) throw error;
  }
  return { ...targetOf(key), key, by: 'unknown', reason: UNREADABLE, atMs: view.nowMs, unreadable: true };
}

/**
 * Everything that an action can be contained by, the root of its run's tree first. Runs and agents are
 * named by whoever asks, so they come with the caller: one caller's storm must not hold another's run.
 */
export function targetsOf(view: View, binding: Binding): Target[] {
  const caller = binding.caller ?? '';
  const targets: Target[] = [
    ...lineageOf(view, binding).map((id): Target => ({ kind: 'run', id, caller })),
    { kind: 'agent', id: binding.agent, caller },
    { kind: 'server', id: binding.server ?? '' },
    { kind: 'server', id: MCP_TOOL.exec(binding.tool)?.[1] ?? '' },
    { kind: 'caller', id: caller },
  ];
  return targets.filter(({ id }) => id !== '');
}

export function containmentOf(view: View, binding: Binding): Containment | undefined {
  if (view.keys(CONTAINMENTS, '', 1).length === 0) return undefined;
  return targetsOf(view, binding).flatMap((target) => holdsOn(view, target))[0];
}

export function isRunContained(view: View, address: RunAddress): boolean {
  const caller = address.caller ?? '';
  return lineageOf(view, address).some((id) => holdsOn(view, { kind: 'run', id, caller }).length > 0);
}

function holdsOn(view: View, target: Target): Containment[] {
  return listContainments(view, target).filter(
    ({ caller }) => caller === undefined || caller === target.caller,
  );
}

export function countContainments(view: View): number {
  return view.keys(CONTAINMENTS).length;
}

/** All of them, or those of one kind and id for any caller. */
export function listContainments(view: View, target?: Target): StoredContainment[] {
  const prefix = target && JSON.stringify([target.kind, normalized(target.id)]).replace(/]$/, ',');
  return view.keys(CONTAINMENTS, prefix).flatMap((key) => read(view, key) ?? []);
}

/** A holder's second order for the same target changes nothing. Gives nothing when there is no room. */
export function putInContainment(
  turn: Turn,
  order: Omit<Containment, 'atMs'>,
): { changed: boolean; containment: Containment } | undefined {
  const { transaction } = turn;
  const others = listContainments(transaction, order);
  const earlier = others.find(
    ({ caller, by, unreadable }) => caller === order.caller && (by === order.by || unreadable),
  );
  if (earlier && !earlier.unreadable) return { changed: false, containment: earlier };
  const key =
    earlier?.key ??
    (others.some((other) => other.key === keyOf(order)) ? keyOf(order, order.by) : keyOf(order));
  // An agent can raise storms at will, and must not use up the room that an operator needs.
  const room = order.origin ? LIMITS.guardContainments : LIMITS.containments;
  if (!earlier && countContainments(transaction) >= room) return undefined;

  const containment = { ...order, ...targetOf(key), atMs: transaction.nowMs };
  const { kind, id, by, reason, origin } = containment;
  transaction.put(CONTAINMENTS, key, containment);
  const author = origin ? { rule: by } : { operator: by };
  const facts = { decision: 'contain', reason: `${kind} ${id} contained`, note: reason, ...author };
  recordChange(turn, facts, { containment });
  return { changed: true, containment };
}

export function liftContainment(
  turn: Turn,
  { key, kind, id, by }: StoredContainment,
  operator: string,
): void {
  turn.transaction.delete(CONTAINMENTS, key);
  recordChange(turn, {
    decision: 'release',
    reason: `${kind} ${id} released`,
    note: `held by ${by}`,
    operator,
  });
}

export function keepUnlessNamed(transaction: Transaction, { key, ...containment }: StoredContainment): void {
  if (!containment.unreadable) transaction.put(CONTAINMENTS, key, { ...containment, mustBeNamed: true });
}

export function containmentStateOf({ kind, id, caller, by, reason, atMs }: Containment): ContainmentState {
  return { kind, id, caller, by, reason, at: formatTime(atMs) };
}
