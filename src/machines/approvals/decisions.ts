import Big from 'big.js';
import type { Policy } from '../../policy/policy.js';
import type { CapUse } from '../../wire/action.js';
import { SallyportError } from '../../wire/errors.js';
import { quoted } from '../../wire/visible.js';
import type { Action } from '../actions.js';
import { demandOwnPolicy, step } from '../actions.js';
import { type ActionResponse, accepted, answerFor } from '../answers.js';
import { callOf, decisionOf, prepareJudge, recalled } from '../ask/judge.js';
import { rememberDecision } from '../ask/repeat-guard.js';
import { haltOfAction } from '../controls/halts.js';
import { Ledger } from '../runs/ledger.js';
import type { Supervisor } from '../supervisor.js';
import { prompt } from './prompts.js';

export interface OperatorDecision {
  actionId: string;
  /** Who decides. The entrance has checked that it is really they. */
  operator: string;
  note?: string;
  /** The showing that they saw. */
  revision?: number;
}

export function demandOperator({ people }: Policy, name: string): void {
  if (!people.has(name))
    throw new SallyportError('forbidden', `${quoted(name)} is not an operator in the config`);
}

/** Why a human's decision comes too late, if it does. */
export function refuseDecision({ state, context }: Action, revision: number): string | undefined {
  if (state !== 'pending') return `the action is already ${state}: ${context.decision.reason}`;
  if (revision !== context.revision) {
    return `revision ${revision} is out of date: look at revision ${context.revision} and decide on that`;
  }
  return undefined;
}

/** The decision did not count. An operator is shown the action as it truly stands. */
export function unmoved(action: Action, reason?: string): ActionResponse {
  const answer = answerFor(action);
  return { answer: { ...answer, reason: reason ?? answer.reason }, refused: true };
}

/** A human says yes. Totals may have moved since the prompt, so the call is judged again first. */
export function approve(supervisor: Supervisor, decision: OperatorDecision): Promise<ActionResponse> {
  const { actionId, operator, note, revision = 1 } = decision;
  return supervisor.writeAction({ actionId }, (turn, action) => {
    demandOperator(turn.policy, operator);
    const refusal = refuseDecision(action, revision) ?? haltOfAction(turn, action)?.reason;
    if (refusal) return unmoved(action, refusal);
    demandOwnPolicy(turn, action);
    const args = turn.held.get(turn.transaction, action.binding.actionId)?.args;
    if (args === undefined) {
      step(turn, action, { type: 'interrupt' });
      return unmoved(action);
    }

    const { binding, context } = action;
    const { findings } = context.decision;
    const ledger = Ledger.of(turn, binding);
    const call = recalled(turn.policy, callOf(binding, args), findings);
    const judgement = prepareJudge(turn.policy, call, binding.turn)(turn, ledger);
    const { charges, checks } = judgement;
    if (judgement.decision === 'deny') {
      step(turn, action, { type: 'deny', decision: decisionOf(judgement) }, checks);
      ledger?.recordAsk(action, judgement);
      ledger?.save();
      return unmoved(action, `the call no longer fits, and is denied: ${judgement.liveReason}`);
    }
    if (judgement.caps.some((cap) => overshootGrew(cap, action.context.shownCaps))) {
      prompt(turn, action, args, judgement);
      return unmoved(action, `totals have moved, so the call is shown again: ${judgement.liveReason}`);
    }
    const decision = {
      decidedBy: 'operator',
      reason: 'operator approved',
      operator,
      note,
      findings,
    } as const;
    if (!step(turn, action, { type: 'approve', decision, charges, revision }, checks)) return unmoved(action);
    rememberDecision(turn, action);
    judgement.noteAllowed({ byHuman: true });
    ledger?.save();
    return accepted(action);
  });
}

function overshootGrew(cap: CapUse, shown: CapUse[]): boolean {
  return new Big(cap.over).gt(shown.find(({ rule }) => rule === cap.rule)?.over ?? 0);
}

/** A human says no. A no that names no revision holds for whichever is showing. */
export function deny(supervisor: Supervisor, decision: OperatorDecision): Promise<ActionResponse> {
  const { actionId, operator, note, revision } = decision;
  return supervisor.writeAction({ actionId }, (turn, action) => {
    demandOperator(turn.policy, operator);
    const refusal = refuseDecision(action, revision ?? action.context.revision);
    if (refusal) return unmoved(action, refusal);
    const { findings } = action.context.decision;
    const decision = {
      decidedBy: 'operator',
      reason: 'operator did not approve',
      operator,
      note,
      findings,
    } as const;
    step(turn, action, { type: 'reject', decision });
    rememberDecision(turn, action);
    return accepted(action);
  });
}
