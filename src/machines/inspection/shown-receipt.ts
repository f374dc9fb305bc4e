import type { ShownReceipt } from '../../wire/inspection/receipts.js';
import type { Receipt, ReceiptBody } from '../../wire/receipt.js';

/** A receipt that cannot be read is still listed, so that one bad row hides no other. */
export function shownReceiptOf({ chain, sequence, body, hash, signature }: Receipt): ShownReceipt {
  const damaged = {
    receipt_id: '',
    decided_at: '',
    decision: 'damaged',
    reason: 'this receipt cannot be read',
  };
  return { ...damaged, ...parse(body), chain, sequence, hash, signature };
}

function parse(body: string): ReceiptBody | undefined {
  try {
    return JSON.parse(body) as ReceiptBody;
  } catch {
    return undefined;
  }
}
