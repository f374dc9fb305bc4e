import type { Outcome } from '../../wire/action.js';
import { type ActionAddress, step } from '../actions.js';
import { type Refusal, WRONG_BINDING } from '../refusals.js';
import { accepted, type Reply, refused } from '../replies.js';
import type { Supervisor } from '../supervisor.js';

type Report = ActionAddress & Omit<Outcome, 'completedAtMs'> & { bindingHash: string };

const NOT_CONSUMED: Refusal = { rule: 'not_consumed', reason: 'only a consumed permit has an outcome' };
const OTHER_OUTCOME: Refusal = { rule: 'other_outcome', reason: 'another outcome is already recorded' };

/** Records what the execution led to, once. The same report again is no conflict. */
export function complete(supervisor: Supervisor, report: Report): Promise<Reply> {
  const { bindingHash, status, resultHash } = report;
  return supervisor.runOutsideQueue(report, (turn, action) => {
    const completedAtMs = turn.transaction.nowMs;
    step(turn, action, { type: 'complete', bindingHash, outcome: { status, resultHash, completedAtMs } });
    const { outcome } = action.context;
    if (bindingHash !== action.binding.bindingHash) return refused(action, WRONG_BINDING);
    if (!outcome) return refused(action, NOT_CONSUMED);
    if (outcome.status !== status || outcome.resultHash !== resultHash) return refused(action, OTHER_OUTCOME);
    return accepted(action);
  });
}
