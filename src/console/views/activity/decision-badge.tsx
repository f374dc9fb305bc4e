import type { ReactNode } from 'react';
import type { ReceiptFacts } from '../../../wire/receipt.js';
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

export function DecisionBadge({ receipt }: { receipt: ReceiptFacts }): ReactNode {
  const { decision, execution_status, findings = [] } = receipt;
  const isWithheld =
    decision === 'result' && findings.some(({ verdict, enforced }) => enforced && verdict === 'block');
  const wentWrong = isWithheld || execution_status === 'failed';
  return <Badge tone={wentWrong ? 'denied' : DECISION_TONES[decision]}>{decision}</Badge>;
}
