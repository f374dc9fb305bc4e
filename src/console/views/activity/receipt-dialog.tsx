import { Workflow } from 'lucide-react';
import { Fragment, type ReactNode } from 'react';
import { Link } from 'wouter';
import type { ShownReceipt } from '../../../wire/inspection/receipts.js';
import { actionPath } from '../../api/address.js';
import { Dialog } from '../../components/dialog.js';
import { ReceiptFault } from '../../components/receipt-fault.js';
import { Text } from '../../components/text.js';
import { Time } from '../../components/time.js';
import { DecisionBadge } from './decision-badge.js';

export function ReceiptDialog({
  receipt,
  onClose,
}: {
  receipt: ShownReceipt;
  onClose: () => void;
}): ReactNode {
  const { fault, ...fields } = receipt;
  return (
    <Dialog title={`Receipt ${receipt.sequence} of chain ${receipt.chain}`} onClose={onClose}>
      <div className="row receipt-lead">
        <DecisionBadge receipt={receipt} />
        <Time at={receipt.decided_at} format="full" />
        {receipt.action_id && (
          <Link href={actionPath(receipt.action_id)} className="button button-small">
            <Workflow size={15} aria-hidden />
            Inspect the action
          </Link>
        )}
      </div>
      <ReceiptFault fault={fault} />
      <dl className="facts receipt-fields">
        {Object.entries(fields).map(([name, value]) => (
          <Fragment key={name}>
            <dt>
              <Text>{name}</Text>
            </dt>
            <dd>
              <Text mono multiline={typeof value !== 'string'}>
                {typeof value === 'string' ? value : JSON.stringify(value, null, 2)}
              </Text>
            </dd>
          </Fragment>
        ))}
      </dl>
    </Dialog>
  );
}
