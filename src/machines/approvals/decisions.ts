import Big from 'big.js';
import { type ProposedCall, withEarlierFindings } from '../../policy/call.js';
import type { PreparedCall } from '../../policy/decide.js';
import { writeNotes } from '../../policy/guards/notes.js';
import type { Policy } from '../../policy/policy.js';
import type { CapUse } from '../../wire/action.js';
import { SallyportError } from '../../wire/errors.js';
import { quoted } from '../../wire/visible.js';
import { type Action, contextOf, demandOwnPolicy, reach, resolveAction, step } from '../actions.js';
import { type ActionResponse, accepted, answerFor } from '../answers.js';
import { decideInTurn, decisionOf } from '../ask/ask.js';
import { rememberDecision } from '../ask/repeat-guard.js';
import { haltOfAction } from '../controls/halts.js';
import { chargesFor } from '../permits/totals.js';
import { Ledger } from '../runs/ledger.js';
import type { Supervisor } from '../supervisor.js';
import type { Turn } from '../turn.js';
import { prompt } from './prompts.js';

interface OperatorDecision {
  actionId: string;
  /** The name of the person who decides. The entrance has already authenticated them. */
  operator: string;
  note?: string;
  /** The revision of the prompt that the person saw. */
  revision?: number;
}

function demandOperator({ people }: Policy, name: string): void {
  if (!people.has(name))
    throw new SallyportError('forbidden', `${quoted(name)} is not an operator in the config`);
}

/** Says why a person's decision comes too late, if it does. */
function refuseDecision({ state, context }: Action, revision: number): string | undefined {
  if (state !== 'pending') return `the action is already ${state}: ${context.decision.reason}`;
  if (revision !== context.revision) {
    return `revision ${revision} is out of date: look at revision ${context.revision} and decide on that`;
  }
  return undefined;
}

/** Answers a decision that did not count, with the action's present state. */
function unmoved(action: Action, reason?: string): ActionResponse {
  const answer = answerFor(action);
  return { answer: { ...answer, reason: reason ?? answer.reason }, refused: true };
}

/** Approves a prompt. Totals may have moved since it was shown, so policy first decides the call again. */
export async function approve(supervisor: Supervisor, order: OperatorDecision): Promise<ActionResponse> {
  const { actionId, operator, revision = 1 } = order;
  const shown = await supervisor.store.read((view) => {
    const stored = reach(resolveAction(view, actionId), order);
    const { binding } = stored;
    return { binding, context: contextOf(stored), args: supervisor.held.get(view, binding.actionId)?.args };
  });
  const { binding, context, args } = shown;

  const take = (prepared?: PreparedCall): Promise<ActionResponse | undefined> =>
    supervisor.writeAction(order, (turn, action) => {
      demandOperator(turn.policy, operator);
      const refusal = refuseDecision(action, revision) ?? haltOfAction(turn, action)?.reason;
      if (refusal) return unmoved(action, refusal);
      demandOwnPolicy(turn, action);
      if (action.context.revision !== context?.revision) return undefined;
      if (prepared && args !== undefined) return approvePrepared(turn, action, order, { args, prepared });
      step(turn, action, { type: 'interrupt' });
      return unmoved(action);
    });
  const asShown = ({ guards }: Policy, text: string): ProposedCall =>
    withEarlierFindings(guards.calls, { ...binding, args: text }, context?.decision.findings);
  const response = await (args === undefined
    ? take()
    : supervisor.prepare('call', ['approvals', binding.actionId], (policy) => asShown(policy, args), take));
  // There is no response if the revision that was read is not the one that the person saw.
  return response ?? approve(supervisor, order);
}

function approvePrepared(
  turn: Turn,
  action: Action,
  { operator, note, revision = 1 }: OperatorDecision,
  { args, prepared }: { args: string; prepared: PreparedCall },
): ActionResponse {
  const { transaction, policy } = turn;
  const { binding, context } = action;
  const ledger = Ledger.of(turn, binding);
  const byPolicy = decideInTurn(turn, binding, prepared, ledger);
  const { checks, liveReason } = byPolicy;
  if (byPolicy.decision === 'deny') {
    step(turn, action, { type: 'deny', decision: decisionOf(byPolicy) }, checks);
    ledger?.recordAsk(action, byPolicy);
    ledger?.save();
    return unmoved(action, `the call no longer fits, and is denied: ${liveReason}`);
  }
  if (byPolicy.caps.some((cap) => overshootGrew(cap, context.shownCaps))) {
    prompt(turn, action, args, byPolicy);
    return unmoved(action, `totals have moved, so the call is shown again: ${liveReason}`);
  }
  const { findings } = context.decision;
  const decision = { decidedBy: 'operator', reason: 'operator approved', operator, note, findings } as const;
  const charges = chargesFor(transaction, byPolicy.draws, { tool: binding.tool, treeKey: ledger?.treeKey });
  if (!step(turn, action, { type: 'approve', decision, charges, revision }, checks)) return unmoved(action);
  rememberDecision(turn, action);
  if (ledger) writeNotes(policy.guards, prepared.notes, ledger, { nowMs: transaction.nowMs, byHuman: true });
  ledger?.save();
  return accepted(action);
}

function overshootGrew(cap: CapUse, shown: CapUse[]): boolean {
  return new Big(cap.over).gt(shown.find(({ rule }) => rule === cap.rule)?.over ?? 0);
}

/** Denies a prompt. A denial that names no revision applies to the current one. */
export function deny(supervisor: Supervisor, order: OperatorDecision): Promise<ActionResponse> {
  const { actionId, operator, note, revision } = order;
  return supervisor.writeAction({ actionId }, (turn, action) => {
    demandOperator(turn.policy, operator);
    const refusal = refuseDecision(action, revision ?? action.context.revision);
    if (refusal) return unmoved(action, refusal);
    const { findings } = action.context.decision;
    const reason = 'operator did not approve';
    step(turn, action, {
      type: 'reject',
      decision: { decidedBy: 'operator', reason, operator, note, findings },
    });
    rememberDecision(turn, action);
    return accepted(action);
  });
}
