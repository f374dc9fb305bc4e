import type { Policy } from '../policy/policy.js';
import { isPolicyOf } from '../policy/policy.js';
import { setBackSince } from '../store/clock.js';
import type { StoredAction, View } from '../store/store.js';
import type { ActionState, Binding, Check, Ruling } from '../wire/action.js';
import { SallyportError } from '../wire/errors.js';
import { quoted } from '../wire/visible.js';
import { type ActionContext, type ActionRequest, initialContext } from './action-machine.js';
import { countAction, scopeOf } from './census.js';
import { eventFor } from './events.js';
import { eraseWaitingCall } from './kept-calls.js';
import { receiptFor } from './receipts.js';
import { lapseOf, POLICY_CHANGED, type Standing } from './refusals.js';
import { isContested } from './replicas/roster.js';
import { noteActivity } from './runs/activity.js';
import { advance, contextOf, persist } from './snapshots.js';
import { book, refund } from './totals.js';
import type { Turn } from './turn.js';

/** A stored action together with the context of its machine. */
export interface Action extends StoredAction {
  context: ActionContext;
}

/** An action as a request names it. A caller token reaches only the actions that it asked for. */
export interface ActionAddress {
  actionId: string;
  caller?: string;
}

const UNRESTORABLE: Ruling = {
  decidedBy: 'policy',
  rule: 'unrestorable',
  reason: 'the stored state of this action cannot be restored, so the gate denies it',
};

export function isOpen(state: ActionState): boolean {
  return state === 'pending' || state === 'allowed';
}

export function standingOf(policy: Policy, action: Action, view: View): Standing {
  const { binding, ruling } = action.context;
  // The deadline is bound, so it is the time that is corrected.
  const nowMs = view.nowMs + setBackSince(view, action);
  const policyHolds =
    isPolicyOf(policy, binding) &&
    policy.mayAsk(binding.caller, binding.tool) &&
    (ruling.operator === undefined || policy.operators.includes(ruling.operator));
  return { nowMs, policyHolds };
}

/** An action of another policy stays open for as long as a replica may run that policy. */
export function hasLapsed(policy: Policy, action: Action, view: View): boolean {
  const lapse = isOpen(action.state) && lapseOf(action.binding, standingOf(policy, action, view));
  return lapse === POLICY_CHANGED ? !isContested(view, policy) : Boolean(lapse);
}

/** Only a replica whose policy is behind an open action can let it go ahead. Any replica can end it. */
export function demandOwnPolicy({ policy, transaction }: Turn, action: Action): void {
  if (!isOpen(action.state) || standingOf(policy, action, transaction).policyHolds) return;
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
    step(turn, blank, { type: 'deny', ruling: { ...UNRESTORABLE, reason } });
    blank.history.unshift(...stored.history);
    save(turn, blank);
    return blank;
  }
  const action = Object.assign(stored, { context });
  if (hasLapsed(turn.policy, action, turn.transaction)) step(turn, action, { type: 'expire' });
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
export function step(turn: Turn, action: Action, request: ActionRequest, checks: Check[] = []): boolean {
  const { transaction, policy } = turn;
  const isFirst = action.history.length === 0;
  const after = advance(action, Object.assign(standingOf(policy, action, transaction), request));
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
