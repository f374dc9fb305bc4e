import type { View } from '../../store/store.js';
import type { PendingApproval } from '../../wire/answer.js';
import { formatTime } from '../../wire/time.js';
import { hasLapsed } from '../actions.js';
import { contextOf } from '../snapshots.js';
import type { Supervisor } from '../supervisor.js';

/** The open approvals, oldest first, or only the one with `actionId`. */
export function pending(
  supervisor: Supervisor,
  query: { actionId?: string },
): Promise<PendingApproval<string>[]> {
  return supervisor.store.read((view) => {
    const actionIds = query.actionId === undefined ? view.pendingActionIds() : [query.actionId];
    return actionIds.flatMap((actionId) => approvalOf(supervisor, view, actionId) ?? []);
  });
}

function approvalOf(
  { policy, held }: Supervisor,
  view: View,
  actionId: string,
): PendingApproval<string> | undefined {
  const stored = view.action(actionId);
  const context = stored?.state === 'pending' ? contextOf(stored) : undefined;
  const call = held.get(actionId);
  if (!stored || !context || !call || hasLapsed(policy, { ...stored, context }, view.nowMs)) return undefined;
  const { binding } = stored;
  return {
    action_id: actionId,
    tool: binding.tool,
    agent: binding.agent,
    run_id: binding.runId || undefined,
    risk: policy.ruleFor(binding.tool)?.risk ?? 'normal',
    args: call.args,
    args_hash: binding.argsHash,
    reason: call.liveReason,
    totals: context.shownCaps.map((cap) => cap.text),
    precondition: binding.precondition,
    cwd: binding.cwd,
    server: binding.server,
    revision: context.revision,
    grantable: policy.ruleFor(binding.tool)?.config.allow_grants || undefined,
    asked_at: formatTime(stored.askedAtMs),
    expires_at: formatTime(binding.expiresAtMs),
  };
}
