import type { StoredAction } from '../../store/store.js';
import type { Binding } from '../../wire/action.js';
import type { ActionSummary } from '../../wire/inspection/actions.js';
import { formatTime } from '../../wire/time.js';
import { contextOf } from '../snapshots.js';

/** An action as an operator sees it: as it truly stands, with what is concealed from its agent. */
export function summaryOf(stored: StoredAction): ActionSummary {
  const { binding, state, askedAtMs, history } = stored;
  const context = contextOf(stored);
  const { ruling, outcome, result } = context ?? {};
  return {
    ...namesOf(binding),
    turn: binding.turn,
    server: binding.server,
    state,
    decided_by: ruling?.decidedBy,
    rule: ruling?.rule,
    reason: ruling?.reason ?? 'the stored state of this action is damaged',
    operator: ruling?.operator,
    note: ruling?.note,
    findings: ruling?.findings ?? [],
    result,
    outcome: outcome && {
      status: outcome.status,
      result_hash: outcome.resultHash,
      completed_at: formatTime(outcome.completedAtMs),
    },
    asked_at: formatTime(askedAtMs),
    updated_at: formatTime(history.at(-1)?.atMs ?? askedAtMs),
    expires_at: formatTime(binding.expiresAtMs),
  };
}

/** What operators know an action by. */
export function namesOf({
  actionId,
  tool,
  agent,
  caller,
  runId,
}: Binding): Pick<ActionSummary, 'action_id' | 'tool' | 'agent' | 'caller' | 'run_id'> {
  return { action_id: actionId, tool, agent, caller, run_id: runId || undefined };
}
