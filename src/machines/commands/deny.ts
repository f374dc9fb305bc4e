import { step } from '../actions.js';
import { demandOperator, type OperatorDecision, refuseDecision, unmoved } from '../operator-decision.js';
import { rememberDecision } from '../repeat-guard.js';
import { accepted, type Reply } from '../replies.js';
import type { Supervisor } from '../supervisor.js';

/** A human says no. A no that names no revision holds for whichever is showing. */
export function deny(supervisor: Supervisor, decision: OperatorDecision): Promise<Reply> {
  const { actionId, operator, note, revision } = decision;
  return supervisor.runWith({ actionId }, (turn, action) => {
    demandOperator(turn.policy, operator);
    const refusal = refuseDecision(action, revision ?? action.context.revision);
    if (refusal) return unmoved(action, refusal);
    const { findings } = action.context.ruling;
    const ruling = {
      decidedBy: 'operator',
      reason: 'operator did not approve',
      operator,
      note,
      findings,
    } as const;
    step(turn, action, { type: 'reject', ruling });
    rememberDecision(turn, action);
    return accepted(action);
  });
}
