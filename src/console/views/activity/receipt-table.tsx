import { Fragment, type ReactNode } from 'react';
import { Link } from 'wouter';
import type { ShownReceipt } from '../../../wire/inspection/receipts.js';
import { actionPath } from '../../api/address.js';
import { ReceiptFault } from '../../components/receipt-fault.js';
import { Text } from '../../components/text.js';
import { Time } from '../../components/time.js';
import { DecisionBadge } from './decision-badge.js';

const ID_TAIL = 14;

interface ReceiptTableProps {
  receipts: ShownReceipt[];
  onOpen: (receipt: ShownReceipt) => void;
}

export function ReceiptTable({ receipts, onOpen }: ReceiptTableProps): ReactNode {
  return (
    <table className="table feed-table">
      <thead>
        <tr>
          <th className="receipt-time">When</th>
          <th className="receipt-decision">Decision</th>
          <th className="receipt-tool">Tool</th>
          <th className="receipt-agent feed-wide">Agent</th>
          <th className="feed-medium">Reason</th>
          <th className="receipt-action feed-wide">Action</th>
        </tr>
      </thead>
      <tbody>
        {receipts.map((receipt) => (
          <Fragment key={`${receipt.chain}.${receipt.sequence}`}>
            <tr className={receipt.fault && 'receipt-faulty'}>
              <td className="muted">
                <Time at={receipt.decided_at} />
              </td>
              <td>
                <button type="button" className="feed-opener" onClick={() => onOpen(receipt)}>
                  <DecisionBadge receipt={receipt} />
                  <span className="sr-only"> receipt {receipt.sequence}</span>
                </button>
              </td>
              <td>
                <Text mono truncate>
                  {receipt.tool ?? '—'}
                </Text>
              </td>
              <td className="feed-wide">
                <Text truncate>{receipt.agent || '—'}</Text>
              </td>
              <td className="feed-medium muted">
                <Text truncate>{receipt.reason}</Text>
              </td>
              <td className="feed-wide">
                {receipt.action_id && (
                  <Link href={actionPath(receipt.action_id)}>
                    <Text mono truncate>
                      {shortened(receipt.action_id)}
                    </Text>
                  </Link>
                )}
              </td>
            </tr>
            {receipt.fault && (
              <tr className="receipt-faulty receipt-fault">
                {/* A span over columns that a narrow screen hides would bring them back. */}
                <td colSpan={3}>
                  <ReceiptFault fault={receipt.fault} />
                </td>
                <td className="feed-wide" />
                <td className="feed-medium" />
                <td className="feed-wide" />
              </tr>
            )}
          </Fragment>
        ))}
      </tbody>
    </table>
  );
}

/** The gate's own ids begin with the time, so it is the end that tells neighbours apart. */
function shortened(id: string): string {
  return id.length > ID_TAIL + 1 ? `…${id.slice(-ID_TAIL)}` : id;
}
