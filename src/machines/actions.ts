import { type AnyActorScope, createActor, createMachine, type SnapshotFrom } from 'xstate';
import type { Policy } from '../policy/policy.js';
import { isPolicyOf } from '../policy/policy.js';
import { setBackSince } from '../store/clock.js';
import type { StoredAction, Table, Transaction, View } from '../store/store.js';
import type { ActionState, Binding, CheckResult, Decision } from '../wire/action.js';
import { ACTION_STATES } from '../wire/action.js';
import { SallyportError } from '../wire/errors.js';
import { quoted } from '../wire/visible.js';
import {
  type ActionContext,
  type ActionRequest,
  actionMachine,
  type Circumstances,
  expiryOf,
  initialContext,
  type MachineEvent,
  POLICY_CHANGED,
} from './action.js';
import { eraseWaitingCall } from './approvals/kept-calls.js';
import { countAction, scopeOf } from './counts.js';
import { eventFor } from './events.js';
import { book, refund } from './permits/totals.js';
import { receiptFor } from './receipts.js';
import { noteActivity } from './runs/activity.js';
import type { Turn } from './turn.js';
import { isContested } from './upkeep/roster.js';

/** A stored action together with the context of its machine. */
export interface Action extends StoredAction {
  context: ActionContext;
}

/** An action as a request names it. A caller token reaches only the actions that it asked for. */
export interface ActionAddress {
  actionId: string;
  caller?: string;
}

const UNRESTORABLE: Decision = {
  decidedBy: 'policy',
  rule: 'unrestorable',
  reason: 'the stored state of this action cannot be restored, so the gate denies it',
};

export function isOpen(state: ActionState): boolean {
  return state === 'pending' || state === 'allowed';
}

export function circumstancesOf(policy: Policy, action: Action, view: View): Circumstances {
  const { binding, decision } = action.context;
  // The deadline is bound, so it is the time that is corrected.
  const nowMs = view.nowMs + setBackSince(view, action);
  const policyHolds =
    isPolicyOf(policy, binding) &&
    policy.mayAsk(binding.caller, binding.tool) &&
    (decision.operator === undefined || policy.people.has(decision.operator));
  return { nowMs, policyHolds };
}

/** An action of another policy stays open for as long as a replica may run that policy. */
export function hasExpired(policy: Policy, action: Action, view: View): boolean {
  const expiry = isOpen(action.state) && expiryOf(action.binding, circumstancesOf(policy, action, view));
  return expiry === POLICY_CHANGED ? !isContested(view, policy) : Boolean(expiry);
}

/** Only a replica whose policy is behind an open action can let it go ahead. Any replica can end it. */
export function demandOwnPolicy({ policy, transaction }: Turn, action: Action): void {
  if (!isOpen(action.state) || circumstancesOf(policy, action, transaction).policyHolds) return;
  throw new SallyportError(
    'unavailable',
    "the replicas run different policies, and this action is not under this replica's; try again",
  );
}

/** An action that is not stored until its first step. */
export function newAction(binding: Binding, askedAtMs: number): Action {
  return { binding, state: 'pending', askedAtMs, waiters: 0, history: [], context: initialContext(binding) };
}

export function findAction(turn: Turn, actionId: string): Action | undefined {
  const stored = turn.transaction.action(actionId);
  return stored && upToDate(turn, stored);
}

/** The action as it stands now: one that has lapsed is expired first, and one that is damaged is denied. */
export function upToDate(turn: Turn, stored: StoredAction): Action {
  const context = contextOf(stored);
  if (!context) {
    const blank = newAction(stored.binding, stored.askedAtMs);
    recount(turn, stored, stored.state, undefined);
    const reason =
      UNRESTORABLE.reason + (stored.state === 'consumed' ? '; its permit had been consumed' : '');
    step(turn, blank, { type: 'deny', decision: { ...UNRESTORABLE, reason } });
    blank.history.unshift(...stored.history);
    save(turn, blank);
    return blank;
  }
  const action = Object.assign(stored, { context });
  if (hasExpired(turn.policy, action, turn.transaction)) step(turn, action, { type: 'expire' });
  return action;
}

/** `found`, if it exists and the request may reach it. */
export function reach<Found extends StoredAction>(found: Found | undefined, address: ActionAddress): Found {
  if (found && (address.caller === undefined || address.caller === found.binding.caller)) return found;
  throw new SallyportError('not_found', `no action has the id ${quoted(address.actionId)}`);
}

/**
 * Sends the action's machine one event. If the machine moves, the snapshot,
 * its receipt and the change to totals are written together, and `action` is brought up to date.
 */
export function step(
  turn: Turn,
  action: Action,
  request: ActionRequest,
  checks: CheckResult[] = [],
): boolean {
  const { transaction, policy } = turn;
  const isFirst = action.history.length === 0;
  const after = advance(action, Object.assign(circumstancesOf(policy, action, transaction), request));
  if (!after) return false;

  const [from, to, event] = [action.state, after.state, request.type];
  if (to === 'allowed') book(turn, after.context.charges);
  if (from === 'pending' && to !== from && after.context.revision > 0)
    eraseWaitingCall(transaction, action.binding.actionId);
  // A permit in a backup may have been consumed after it.
  if (from === 'allowed' && to !== 'consumed' && event !== 'restore')
    refund(transaction, after.context.charges);

  const receiptId = transaction.appendReceipt(receiptFor(event, to, after.context));
  if (isFirst) action.scope = scopeOf(policy, action.binding.tool);
  if (isFirst || from !== to) recount(turn, action, isFirst ? undefined : from, to);
  action.state = to;
  action.context = after.context;
  const taken = { event, atMs: transaction.nowMs, from, to, checks, snapshot: persist(after), receiptId };
  action.history.push(taken);
  save(turn, action);
  turn.events.push(eventFor(after.context, taken));
  return true;
}

function recount({ transaction }: Turn, action: StoredAction, from?: ActionState, to?: ActionState): void {
  if (from) countAction(transaction, action, from, -1);
  if (to) countAction(transaction, action, to, 1);
  if (action.binding.runId) noteActivity(transaction, action, from, to);
}

export function save(turn: Turn, action: Action): void {
  turn.transaction.saveAction(action);
}

/** Expires up to `limit` actions whose deadline has passed, and says how many. */
export function expireOverdue(turn: Turn, limit: number): number {
  const overdue = turn.transaction.overdueActionIds(limit);
  for (const actionId of overdue) findAction(turn, actionId);
  return overdue.length;
}

type ActionSnapshot = SnapshotFrom<typeof actionMachine>;

/** Where one action's machine stands. */
export interface Position {
  state: ActionState;
  context: ActionContext;
}

/** A snapshot leaves out the binding, which the action stores once. */
interface Persisted {
  status: string;
  value: string;
  context: Omit<ActionContext, 'binding'>;
}

/**
 * An actor is a stored snapshot, and is only in memory for one event. The machine has no children, timers
 * or effects, so all share a scope that does nothing, which costs far less than starting an actor.
 */
const SCOPE = inertScope();

const AT_REST = Object.fromEntries(
  ACTION_STATES.map((value) => [value, actionMachine.resolveState({ value, context: {} as ActionContext })]),
) as Record<ActionState, ActionSnapshot>;

/** Where the machine stands after `event`, or nothing if it does not take the event. */
export function advance(from: Position, event: MachineEvent): Position | undefined {
  const before = { ...AT_REST[from.state], context: from.context };
  const after = actionMachine.transition(before, event, SCOPE);
  return after === before ? undefined : { state: after.value, context: after.context };
}

export function persist({ state, context: { binding: _, ...context } }: Position): Persisted {
  return { status: AT_REST[state].status, value: state, context };
}

/** The context of a stored action, unless its snapshot is damaged or from another machine. */
export function contextOf({ binding, state, history }: StoredAction): ActionContext | undefined {
  const snapshot = history.at(-1)?.snapshot as Partial<Persisted> | null | undefined;
  // A store of format 1 calls the decision `ruling`.
  const { ruling, ...stored } = (snapshot?.context ?? {}) as Persisted['context'] & { ruling?: Decision };
  const context = { ...stored, decision: stored.decision ?? ruling };
  const isSound =
    snapshot?.value === state &&
    Object.hasOwn(AT_REST, state) &&
    snapshot.status === AT_REST[state].status &&
    typeof context?.decision?.reason === 'string' &&
    Number.isInteger(context.revision) &&
    Array.isArray(context.charges) &&
    Array.isArray(context.shownCaps);
  return isSound ? { binding, ...context } : undefined;
}

function inertScope(): AnyActorScope {
  const self = createActor(createMachine({}));
  const ignore = (): void => {};
  const effects = { defer: ignore, emit: ignore, logger: ignore, stopChild: ignore, actionExecutor: ignore };
  return { self, system: self.system, id: self.id, sessionId: self.sessionId, ...effects };
}

/** An ask that joined the open prompt of another. It is kept so that its own id stays bound and resolves. */
export interface Alias extends Pick<StoredAction, 'binding' | 'askedAtMs'> {
  joinedId: string;
}

export const ALIASES: Table<Alias> = { name: 'aliases' };

export function aliasOf(view: View, actionId: string): Alias | undefined {
  return view.get(ALIASES, actionId);
}

export function saveAlias(transaction: Transaction, alias: Alias): void {
  transaction.put(ALIASES, alias.binding.actionId, alias);
}

/** The action under this id, or the one that it joined. */
export function resolveAction(view: View, actionId: string): StoredAction | undefined {
  const own = view.action(actionId);
  const alias = own ? undefined : aliasOf(view, actionId);
  return alias ? view.action(alias.joinedId) : own;
}
