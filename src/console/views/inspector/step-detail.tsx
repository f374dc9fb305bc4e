import { diffLines } from 'diff';
import { ArrowRight } from 'lucide-react';
import { type ReactNode, useMemo, useState } from 'react';
import type { HistoryStep } from '../../../wire/inspection/history.js';
import { StateBadge } from '../../components/badge.js';
import { Card } from '../../components/card.js';
import { Text } from '../../components/text.js';
import { Time } from '../../components/time.js';

const PARTS = ['Snapshot', 'Receipt'] as const;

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
  const stretches = useMemo(
    () => diffLines(JSON.stringify(before, null, 2), JSON.stringify(now, null, 2)),
    [before, now],
  );
  return (
    <pre className="code-block inspector-snapshot">
      {stretches.map(
        ({ value, added, removed }, index) =>
          !removed && (
            <Text key={index} multiline className={added ? 'inspector-changed' : undefined}>
              {value}
            </Text>
          ),
      )}
    </pre>
  );
}

function Receipt({ receipt }: Pick<HistoryStep, 'receipt'>): ReactNode {
  if (!receipt) return <p className="muted">The store holds no receipt for this step.</p>;
  return (
    <dl className="facts">
      {Object.entries(receipt).map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>
            <Text mono>{typeof value === 'string' ? value : JSON.stringify(value)}</Text>
          </dd>
        </div>
      ))}
    </dl>
  );
}
