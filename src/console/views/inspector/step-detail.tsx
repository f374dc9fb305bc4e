import { diffArrays } from 'diff';
import { ArrowRight } from 'lucide-react';
import { type ReactNode, useMemo, useState } from 'react';
import type { HistoryStep } from '../../../wire/inspection/actions.js';
import { ReceiptFault } from '../../components/facts.js';
import { Card } from '../../components/layout.js';
import { StateBadge, Text } from '../../components/text.js';
import { Time } from '../../components/time.js';

const PARTS = ['Snapshot', 'Receipt'] as const;
const GUTTER_CH = 4;

export function StepDetail({ step, earlier }: { step: HistoryStep; earlier?: HistoryStep }): ReactNode {
  const [part, setPart] = useState<(typeof PARTS)[number]>('Snapshot');
  return (
    <Card
      className="inspector-step"
      title={
        <>
          Event <code>{step.event}</code>
        </>
      }
      actions={
        <div className="segmented">
          {PARTS.map((name) => (
            <button key={name} type="button" aria-pressed={name === part} onClick={() => setPart(name)}>
              {name}
            </button>
          ))}
        </div>
      }
    >
      <div className="stack">
        <div className="row">
          <StateBadge state={step.from} />
          <ArrowRight size={14} role="img" aria-label="to" />
          <StateBadge state={step.to} />
          <span className="muted small">
            <Time at={step.at} format="full" />
          </span>
        </div>
        <ReceiptFault fault={step.receipt?.fault} />
        {part === 'Snapshot' ? (
          <Snapshot now={step.snapshot} before={earlier?.snapshot ?? step.snapshot} />
        ) : (
          <Receipt receipt={step.receipt} />
        )}
      </div>
    </Card>
  );
}

/** The lines that this step changed are marked. */
function Snapshot({ now, before }: { now: unknown; before: unknown }): ReactNode {
  const lines = useMemo(
    () =>
      diffArrays(linesOf(before), linesOf(now)).flatMap(({ value, added, removed }) =>
        removed ? [] : value.map((text) => ({ text, added })),
      ),
    [before, now],
  );
  return (
    <div className="code-block inspector-snapshot mono">
      {lines.map(({ text, added }, index) => (
        // The indent is padding, so that a line which wraps stays under its key.
        <div
          key={index}
          className={added ? 'inspector-changed' : undefined}
          style={{ paddingLeft: `${text.search(/\S/) + GUTTER_CH}ch` }}
        >
          <Text>{text.trimStart()}</Text>
        </div>
      ))}
    </div>
  );
}

function linesOf(snapshot: unknown): string[] {
  return JSON.stringify(snapshot, null, 2).split('\n');
}

function Receipt({ receipt }: Pick<HistoryStep, 'receipt'>): ReactNode {
  if (!receipt) return <p className="muted">The store holds no receipt for this step.</p>;
  const { fault, ...fields } = receipt;
  return (
    <dl className="facts">
      {Object.entries(fields).map(([name, value]) => (
        <div key={name}>
          <dt>
            <Text>{name}</Text>
          </dt>
          <dd>
            <Text mono>{typeof value === 'string' ? value : JSON.stringify(value)}</Text>
          </dd>
        </div>
      ))}
    </dl>
  );
}
