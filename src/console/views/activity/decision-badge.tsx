import type { ReactNode } from 'react';
import type { ShownReceipt } from '../../../wire/inspection/receipts.js';
import { visible } from '../../../wire/visible.js';
import { Badge, type Tone } from '../../components/badge.js';

/** What a receipt can record, in the colour of the state that it leads to. */
export const DECISION_TONES: Record<string, Tone> = {
  policy_approve: 'allowed',
  prompt: 'pending',
  approve: 'allowed',
  deny: 'denied',
  consume: 'consumed',
  outcome: 'consumed',
  result: 'consumed',
  withdraw: 'expired',
  revoke: 'denied',
  expire: 'expired',
  interrupted: 'expired',
  freeze: 'accent',
  unfreeze: 'accent',
  grant: 'accent',
  ungrant: 'accent',
  contain: 'accent',
  release: 'accent',
  reload: 'accent',
};

export function DecisionBadge({ receipt }: { receipt: ShownReceipt }): ReactNode {
  const { decision, execution_status, findings = [], fault } = receipt;
  // What an unverified receipt claims gets no colour of its own.
  if (fault) return <Badge>{visible(decision)}</Badge>;
  const isWithheld =
    decision === 'result' && findings.some(({ verdict, enforced }) => enforced && verdict === 'block');
  const wentWrong = isWithheld || execution_status === 'failed';
  return <Badge tone={wentWrong ? 'denied' : DECISION_TONES[decision]}>{decision}</Badge>;
}
