import type { ReactNode } from 'react';
import type { ShownReceipt } from '../../wire/inspection/receipts.js';
import { Text } from './text.js';

const LEADS = { altered: 'Do not trust this receipt', after_gap: 'A gap comes before this receipt' };

/** Says why a receipt failed its check, wherever that receipt is shown. */
export function ReceiptFault({ fault }: Pick<ShownReceipt, 'fault'>): ReactNode {
  if (!fault) return null;
  return (
    <p className="notice" data-tone="denied">
      <strong>{LEADS[fault.kind]}:</strong> <Text>{fault.problem}</Text>.
    </p>
  );
}
