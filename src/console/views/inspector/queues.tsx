import type { UseQueryResult } from '@tanstack/react-query';
import { Layers } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Counts } from '../../../wire/inspection/counts.js';
import { Card, Empty, Loaded } from '../../components/layout.js';
import { Text, type Tone } from '../../components/text.js';
import { Meter } from '../../components/usage.js';

/** The bars have a smallest scale, so that one waiting call does not fill a bar. */
const SMALLEST_SCALE = 10;

export function Queues({ counts }: { counts: UseQueryResult<Counts> }): ReactNode {
  return (
    <Card flush title="Queues" className="inspector-queues">
      <Loaded query={counts}>
        {({ queues }) =>
          queues.length > 0 ? (
            <QueueTable queues={queues} />
          ) : (
            <Empty icon={Layers} title="Nothing is queued">
              Each tool has its own queue, so a slow one holds up no other.
            </Empty>
          )
        }
      </Loaded>
    </Card>
  );
}

function QueueTable({ queues }: Pick<Counts, 'queues'>): ReactNode {
  const max = Math.max(SMALLEST_SCALE, ...queues.map(({ depth, pending }) => Math.max(depth, pending)));
  const bar = (value: number, label: string, tone: Tone): ReactNode => (
    <div className="inspector-bar">
      <span className={value > 0 ? undefined : 'muted'}>{value.toLocaleString()}</span>
      <Meter value={value} max={max} label={label} tone={tone} />
    </div>
  );
  return (
    <table className="table">
      <thead>
        <tr>
          <th>Tool</th>
          <th>Depth</th>
          <th>Awaiting a person</th>
        </tr>
      </thead>
      <tbody>
        {queues.map(({ tool, depth, pending }) => (
          <tr key={tool}>
            <td>{tool ? <Text mono>{tool}</Text> : <span className="muted">Unlisted tools</span>}</td>
            <td>{bar(depth, 'Queue depth', 'accent')}</td>
            <td>{bar(pending, 'Awaiting a person', 'pending')}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
