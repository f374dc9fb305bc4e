import type { Shelf, View } from '../store/store.js';
import type { Binding } from '../wire/action.js';
import { SallyportError } from '../wire/errors.js';
import { LIMITS } from '../wire/limits.js';
import type { Containable, ContainmentState } from '../wire/operating.js';
import { formatTime } from '../wire/time.js';
import { type Freeze, isSound } from './freeze.js';
import { recordChange } from './receipts.js';
import { lineageOf, type RunAddress } from './runs/run.js';
import type { Turn } from './turn.js';

export interface Target {
  kind: Containable;
  id: string;
  /** Holds only for this caller, where '' is the shared token. Absent, it holds for all. */
  caller?: string;
}

/** A freeze of one target. It is `by` an operator, or by the rule of a guard. */
export interface Containment extends Target, Freeze {
  /** The run in which a guard ordered it. */
  origin?: RunAddress;
}

export const CONTAINMENTS: Shelf<Containment> = { name: 'containments' };
const MCP_TOOL = /^mcp__(.+?)__/;
const UNREADABLE = 'its record cannot be read; `contain` or `release` mends it';

/** The key names the whole target, so that a damaged record still says what it holds. */
function keyOf({ kind, id, caller }: Target): string {
  return JSON.stringify([kind, normalized(id), caller ?? null]);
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
function read(view: View, key: string): Containment | undefined {
  try {
    const stored = view.get(CONTAINMENTS, key);
    if (stored === undefined) return undefined;
    if (isSound(stored)) return { ...stored, ...targetOf(key) };
  } catch (error) {
    if (!(error instanceof SallyportError)) throw error;
  }
  return { ...targetOf(key), by: 'unknown', reason: UNREADABLE, atMs: view.nowMs, unreadable: true };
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
  const keys = targetsOf(view, binding).flatMap(({ kind, id, caller }) => [
    keyOf({ kind, id }),
    keyOf({ kind, id, caller }),
  ]);
  return [...new Set(keys)].map((key) => read(view, key)).find((found) => found !== undefined);
}

export function isRunContained(view: View, address: RunAddress): boolean {
  return lineageOf(view, address).some((id) =>
    [undefined, address.caller ?? ''].some((caller) => read(view, keyOf({ kind: 'run', id, caller }))),
  );
}

export function countContainments(view: View): number {
  return view.keys(CONTAINMENTS).length;
}

/** All of them, or those of one kind and id for any caller. */
export function listContainments(view: View, target?: Target): Containment[] {
  const prefix = target && keyOf({ kind: target.kind, id: target.id }).replace(/null]$/, '');
  return view.keys(CONTAINMENTS, prefix).flatMap((key) => read(view, key) ?? []);
}

/** Containing what is contained already changes nothing. Gives nothing when there is no room. */
export function putInContainment(
  turn: Turn,
  order: Omit<Containment, 'atMs'>,
): { changed: boolean; containment: Containment } | undefined {
  const { transaction } = turn;
  const key = keyOf(order);
  const earlier = read(transaction, key);
  if (earlier && !earlier.unreadable) return { changed: false, containment: earlier };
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

export function liftContainment(turn: Turn, containment: Containment, operator: string): void {
  turn.transaction.delete(CONTAINMENTS, keyOf(containment));
  const reason = `${containment.kind} ${containment.id} released`;
  recordChange(turn, { decision: 'release', reason, operator });
}

export function containmentStateOf({ kind, id, caller, by, reason, atMs }: Containment): ContainmentState {
  return { kind, id, caller, by, reason, at: formatTime(atMs) };
}
