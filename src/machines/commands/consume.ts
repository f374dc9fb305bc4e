import { type Action, type ActionAddress, demandOwnPolicy, standingOf, step } from '../actions.js';
import { haltOfAction } from '../halts.js';
import { ALREADY_CONSUMED, type Claim, type Refusal, refuseConsume } from '../refusals.js';
import { accepted, type Reply, refused } from '../replies.js';
import { Ledger } from '../runs/ledger.js';
import type { Supervisor } from '../supervisor.js';
import type { Turn } from '../turn.js';

/** Spends a permit. Of all the answers about one action, only the first to get through here says `execute`. */
export function consume(
  supervisor: Supervisor,
  request: ActionAddress & Omit<Claim, 'halt'>,
): Promise<Reply> {
  const { bindingHash, precondition, argsHash } = request;
  return supervisor.runOutsideQueue(request, (turn, action) => {
    const claim = { bindingHash, precondition, argsHash, halt: haltOfAction(turn, action) };
    if (!step(turn, action, { type: 'consume', ...claim })) {
      demandOwnPolicy(turn, action);
      return refused(action, explain(turn, action, claim));
    }
    const { actionId, tool, runId, turn: turnId } = action.binding;
    const ledger = Ledger.of(turn, action.binding);
    ledger?.awaitResult({ actionId, tool, runId, turn: turnId });
    ledger?.save();
    const reply = accepted(action, { permit: 'execute', reason: 'permit consumed; execute this call once' });
    reply.released = { binding: action.binding, consumedAtMs: turn.transaction.nowMs };
    return reply;
  });
}

/** A denied or expired action gives its own reason. */
function explain({ policy, transaction }: Turn, action: Action, claim: Claim): Refusal | undefined {
  if (action.state === 'pending') return { rule: 'not_decided', reason: 'no human has decided yet' };
  if (action.state === 'consumed') return ALREADY_CONSUMED;
  if (action.state !== 'allowed') return undefined;
  return refuseConsume(action.binding, {
    ...claim,
    ...standingOf(policy, action, transaction),
  });
}
