import Big from 'big.js';
import type { CapUse } from '../../wire/action.js';
import { demandOwnPolicy, step } from '../actions.js';
import { haltOfAction } from '../halts.js';
import { callOf, prepareJudge, recalled, rulingOf } from '../judge.js';
import { demandOperator, type OperatorDecision, refuseDecision, unmoved } from '../operator-decision.js';
import { prompt } from '../prompt.js';
import { rememberDecision } from '../repeat-guard.js';
import { accepted, type Reply } from '../replies.js';
import { Ledger } from '../runs/ledger.js';
import type { Supervisor } from '../supervisor.js';

/** A human says yes. Totals may have moved since the prompt, so the call is judged again first. */
export function approve(supervisor: Supervisor, decision: OperatorDecision): Promise<Reply> {
  const { actionId, operator, note, revision = 1 } = decision;
  return supervisor.runWith({ actionId }, (turn, action) => {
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
    const { findings } = context.ruling;
    const ledger = Ledger.of(turn, binding);
    const call = recalled(turn.policy, callOf(binding, args), findings);
    const judgement = prepareJudge(turn.policy, call, binding.turn)(turn, ledger);
    const { charges, checks } = judgement;
    if (judgement.decision === 'deny') {
      step(turn, action, { type: 'deny', ruling: rulingOf(judgement) }, checks);
      ledger?.recordAsk(action, judgement);
      ledger?.save();
      return unmoved(action, `the call no longer fits, and is denied: ${judgement.liveReason}`);
    }
    if (judgement.caps.some((cap) => overshootGrew(cap, action.context.shownCaps))) {
      prompt(turn, action, args, judgement);
      return unmoved(action, `totals have moved, so the call is shown again: ${judgement.liveReason}`);
    }
    const ruling = { decidedBy: 'operator', reason: 'operator approved', operator, note, findings } as const;
    if (!step(turn, action, { type: 'approve', ruling, charges, revision }, checks)) return unmoved(action);
    rememberDecision(turn, action);
    judgement.noteAllowed({ byHuman: true });
    ledger?.save();
    return accepted(action);
  });
}

function overshootGrew(cap: CapUse, shown: CapUse[]): boolean {
  return new Big(cap.over).gt(shown.find(({ rule }) => rule === cap.rule)?.over ?? 0);
}
