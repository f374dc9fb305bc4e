import { Fragment, type ReactNode } from 'react';
import { Link } from 'wouter';
import type { ShownReceipt } from '../../wire/inspection/receipts.js';
import { runPath } from '../api/address.js';
import { Text } from './text.js';

interface FactsProps {
  /** A fact without a value is left out. A list takes one line for each item. */
  facts: Record<string, ReactNode>;
  className?: string;
}

/** A list of names and values. A value that is a string is shown as `Text`, so it may come from an agent. */
export function Facts({ facts, className = '' }: FactsProps): ReactNode {
  const given = Object.entries(facts)
    .map(([name, value]) => ({ name, values: [value].flat().filter(Boolean) }))
    .filter(({ values }) => values.length > 0);
  if (given.length === 0) return null;
  return (
    <dl className={`facts ${className}`}>
      {given.map(({ name, values }) => (
        <Fragment key={name}>
          <dt>
            <Text>{name}</Text>
          </dt>
          {values.map((value) => (
            <dd key={String(value)}>{typeof value === 'string' ? <Text mono>{value}</Text> : value}</dd>
          ))}
        </Fragment>
      ))}
    </dl>
  );
}

export function RunLink({ runId, caller }: { runId: string; caller?: string }): ReactNode {
  return (
    <Link href={runPath(runId, caller)}>
      <Text mono>{runId}</Text>
    </Link>
  );
}

/** Every field of a receipt. A field that is not text is shown as JSON, indented by `indent` spaces. */
export function receiptFacts({ fault, ...fields }: ShownReceipt, indent = 0): FactsProps['facts'] {
  const facts = Object.entries(fields).map(([name, value]) => [
    name,
    <Text key={name} mono multiline={typeof value !== 'string'}>
      {typeof value === 'string' ? value : JSON.stringify(value, null, indent)}
    </Text>,
  ]);
  return Object.fromEntries(facts);
}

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
