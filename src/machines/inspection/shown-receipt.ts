import type { ChainHead } from '../../store/receipt-chain.js';
import type { ShownReceipt } from '../../wire/inspection/receipts.js';
import type { Receipt, ReceiptBody } from '../../wire/receipt.js';
import type { Auditor } from './auditor.js';

const UNREADABLE: ReceiptBody = {
  receipt_id: '',
  decided_at: '',
  decision: 'damaged',
  reason: 'this receipt cannot be read',
};

/** A receipt for a person to read, which says so if it fails its check. `previous` is the link before it. */
export async function checkedReceiptOf(
  auditor: Auditor,
  link: Receipt,
  previous?: ChainHead,
): Promise<ShownReceipt> {
  const fault = await auditor.faultOf(link, previous);
  if (!fault) return shownReceiptOf(link);
  // A body that nothing vouches for may have any shape, so only its text is kept, as valid Unicode.
  const texts = Object.entries(parse(link.body) ?? {}).flatMap(([name, value]) =>
    typeof value === 'string' && name !== 'findings' ? [[name, Buffer.from(value).toString()]] : [],
  );
  const isAfterGap = fault.kind === 'removed';
  return {
    ...shownReceiptOf(link, Object.fromEntries(texts)),
    fault: {
      kind: isAfterGap ? 'after_gap' : 'altered',
      problem: isAfterGap ? gapBetween(fault.sequence, link) : fault.message,
    },
  };
}

/** A receipt as it is stored, unchecked. One that cannot be read is still listed, so that it hides no other. */
export function shownReceiptOf(link: Receipt, fields = parse(link.body)): ShownReceipt {
  const { chain, sequence, hash, signature } = link;
  return { ...UNREADABLE, ...fields, chain, sequence, hash, signature };
}

function gapBetween(first: number, { chain, sequence }: Receipt): string {
  const missing =
    first === sequence - 1
      ? `receipt ${first} of chain ${chain} is`
      : `receipts ${first} to ${sequence - 1} of chain ${chain} are`;
  return `${missing} missing, so receipt ${sequence} cannot be checked`;
}

function parse(body: string): Partial<ReceiptBody> | undefined {
  try {
    const fields: unknown = JSON.parse(body);
    return fields && typeof fields === 'object' && !Array.isArray(fields) ? fields : undefined;
  } catch {
    return undefined;
  }
}
