import type { ActionState } from '../wire/action.js';
import type { ReceiptFacts } from '../wire/receipt.js';
import { formatTime } from '../wire/time.js';
import type { ActionContext, ActionRequest } from './action-machine.js';
import type { Turn } from './turn.js';

const DECISIONS: Record<ActionRequest['type'], string> = {
  allow: 'policy_approve',
  deny: 'deny',
  prompt: 'prompt',
  approve: 'approve',
  reject: 'deny',
  withdraw: 'withdraw',
  interrupt: 'interrupted',
  expire: 'expire',
  revoke: 'revoke',
  consume: 'consume',
  complete: 'outcome',
};

/** The receipt for the step that `event` caused, from the context after it. */
export function receiptFor(
  event: ActionRequest['type'],
  state: ActionState,
  { binding, ruling, outcome }: ActionContext,
): ReceiptFacts {
  const execution = outcome ? `the caller reports that the tool ${outcome.status}` : 'permit-consume';
  const { decidedBy, rule, reason, operator, note }: typeof ruling =
    state === 'consumed' ? { reason: execution } : ruling;
  return {
    decision: DECISIONS[event],
    reason,
    action_id: binding.actionId,
    tool: binding.tool,
    agent: binding.agent || undefined,
    run_id: binding.runId || undefined,
    state,
    decided_by: decidedBy,
    rule,
    operator,
    note,
    args_hash: binding.argsHash,
    policy_hash: binding.policyHash,
    binding_hash: binding.bindingHash,
    expires_at: formatTime(binding.expiresAtMs),
    execution_status: outcome?.status,
    result_hash: outcome?.resultHash,
  };
}

/** Gives an operator's change to the gate as a whole its receipt and its event. */
export function recordChange({ transaction, events }: Turn, facts: ReceiptFacts): void {
  const receiptId = transaction.appendReceipt(facts);
  events.push({ type: 'change', change: facts.decision, operator: facts.operator, receiptId });
}
