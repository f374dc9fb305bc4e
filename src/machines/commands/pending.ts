import type { StoredAction, View } from '../../store/store.js';
import type { PendingApproval } from '../../wire/answer.js';
import type { PendingList } from '../../wire/inspection/pending.js';
import { LIMITS } from '../../wire/limits.js';
import { formatTime } from '../../wire/time.js';
import { hasLapsed } from '../actions.js';
import { censusOf, sumOf } from '../census.js';
import { contextOf } from '../snapshots.js';
import type { Supervisor } from '../supervisor.js';

/** The open approvals, oldest first, or only the one with `actionId`. */
export function pending(
  supervisor: Supervisor,
  query: { actionId?: string },
): Promise<PendingApproval<string>[]> {
  return supervisor.store.read((view) => {
    const actionIds = query.actionId === undefined ? view.pendingActionIds() : [query.actionId];
    return actionIds.flatMap((actionId) => approvalOf(supervisor, view, view.action(actionId)) ?? []);
  });
}

/** A page of them. With no `limit`, all. */
export async function pendingPage(
  supervisor: Supervisor,
  { limit = LIMITS.openApprovals, after }: { limit?: number; after?: string },
): Promise<PendingList<string>> {
  const { store } = supervisor;
  const { actions, cursor } = await store.actions({ first: 'oldest', state: 'pending', limit, after });
  return store.read((view) => ({
    pending: actions.flatMap((stored) => approvalOf(supervisor, view, stored) ?? []),
    total: sumOf(censusOf(view).values()).pending,
    next: cursor,
  }));
}

function approvalOf(
  { policy, held }: Supervisor,
  view: View,
  stored: StoredAction | undefined,
): PendingApproval<string> | undefined {
  const context = stored?.state === 'pending' ? contextOf(stored) : undefined;
  const call = stored && held.get(stored.binding.actionId);
  if (!stored || !context || !call || hasLapsed(policy, { ...stored, context }, view.nowMs)) return undefined;
  const { binding } = stored;
  return {
    action_id: binding.actionId,
    tool: binding.tool,
    agent: binding.agent,
    caller: binding.caller,
    run_id: binding.runId || undefined,
    risk: policy.ruleFor(binding.tool)?.risk ?? 'normal',
    args: call.args,
    args_hash: binding.argsHash,
    reason: call.liveReason,
    findings: context.ruling.findings,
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
