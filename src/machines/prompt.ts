import type { Verdict } from '../policy/verdict.js';
import { type Action, step } from './actions.js';
import { rulingOf } from './judge.js';
import { keepCall } from './kept-calls.js';
import type { Refusal } from './refusals.js';
import type { Turn } from './turn.js';

const NOBODY_TO_ASK: Refusal = {
  rule: 'operators',
  reason: 'this call needs a human, and the config names no operator and no Telegram chat',
};

/** Why no further prompt can be opened, if none can. */
export function refusePrompt({ transaction, policy, held }: Turn, args: string): Refusal | undefined {
  return policy.operators.length === 0 ? NOBODY_TO_ASK : held.refuse(transaction, args);
}

/** Shows the action to a human, for the first time or as a new revision. */
export function prompt(turn: Turn, action: Action, args: string, verdict: Verdict): void {
  if (
    !step(
      turn,
      action,
      { type: 'prompt', reason: verdict.reason, caps: verdict.caps, findings: rulingOf(verdict).findings },
      verdict.checks,
    )
  )
    return;
  const call = { args, liveReason: verdict.liveReason };
  keepCall(turn, action, call);
  turn.undo.push(turn.held.hold(action.binding.actionId, call));
}
