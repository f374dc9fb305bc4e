import { SallyportError } from '../../wire/errors.js';
import { newAction } from '../actions.js';
import { type Ask, bind } from '../binding.js';
import { haltOf } from '../freeze.js';
import { prepareJudge } from '../judge.js';
import { keepCall } from '../kept-calls.js';
import type { Refusal } from '../refusals.js';
import type { Reply } from '../replies.js';
import { answerRetry } from '../retry.js';
import { refuse, settle } from '../settle.js';
import type { Supervisor } from '../supervisor.js';

const NO_TOOL: Refusal = { rule: 'not listed', reason: 'no tool named' };

/** Decides a new action, or tells a retry how its action stands. */
export function ask(supervisor: Supervisor, request: Ask): Promise<Reply> {
  const { policy } = supervisor;
  const prepared = prepareJudge(policy, request, request.args);
  return supervisor.run(request.tool, (turn) => {
    const retried = answerRetry(turn, request);
    if (retried) return retried;

    const { nowMs } = turn.transaction;
    const action = newAction(bind(turn.policy, request, nowMs), nowMs);
    if (action.binding.expiresAtMs <= nowMs) {
      throw new SallyportError('bad_input', '`expires_at` must be at least a whole second in the future');
    }
    keepCall(turn, action, { args: request.args, liveReason: '' });
    const refusal = haltOf(turn.transaction) ?? (request.tool === '' ? NO_TOOL : undefined);
    if (refusal) return refuse(turn, action, refusal);

    // A reload may have come while this ask was in the queue.
    const judge = turn.policy === policy ? prepared : prepareJudge(turn.policy, request, request.args);
    return settle(turn, action, request, judge(turn));
  });
}
