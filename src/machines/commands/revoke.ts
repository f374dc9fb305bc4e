import { type ActionAddress, step } from '../actions.js';
import { ALREADY_CONSUMED, WRONG_BINDING } from '../refusals.js';
import { accepted, type Reply, refused } from '../replies.js';
import type { Supervisor } from '../supervisor.js';

/** Gives up an open prompt or an unspent permit. Doing so twice is no conflict. */
export function revoke(
  supervisor: Supervisor,
  request: ActionAddress & { bindingHash: string },
): Promise<Reply> {
  const { bindingHash } = request;
  return supervisor.runWith(request, (turn, action) => {
    step(turn, action, { type: 'revoke', bindingHash });
    if (bindingHash !== action.binding.bindingHash) return refused(action, WRONG_BINDING);
    if (action.state === 'consumed') return refused(action, ALREADY_CONSUMED);
    return action.context.ruling.rule === 'revoked' ? accepted(action) : refused(action);
  });
}
