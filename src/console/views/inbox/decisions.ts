import type { PendingApproval } from '../../../wire/answer.js';
import { messageOf } from '../../../wire/errors.js';
import type { Json } from '../../../wire/json.js';
import { post } from '../../api/client.js';
import { toast } from '../../components/toast.js';

export type Approval = PendingApproval<Json>;

export interface GrantTerms {
  uses: number;
  duration: string;
  /** Absent for every agent. */
  agent?: string;
}

export function actionRoute(actionId: string): string {
  return `/operator/actions/${encodeURIComponent(actionId)}`;
}

export async function approve({ action_id, revision, tool }: Approval): Promise<void> {
  await post(`${actionRoute(action_id)}/approve`, { revision });
  toast(`Approved ${tool}`);
}

/** It names no revision: a no holds however the totals have moved. */
export async function deny({ action_id, tool }: Approval, note: string): Promise<void> {
  await post(`${actionRoute(action_id)}/deny`, { note: note.trim() || undefined });
  toast(`Denied ${tool}`);
}

/** In this order, so that an approval which does not count grants nothing. */
export async function approveAndGrant(approval: Approval, terms: GrantTerms): Promise<void> {
  await approve(approval);
  try {
    await post('/operator/grants', { tool: approval.tool, ...terms });
    toast(`Granted ${terms.uses} more for ${terms.duration}`);
  } catch (error) {
    toast(`Approved, but nothing was granted: ${messageOf(error)}`, 'error');
  }
}
