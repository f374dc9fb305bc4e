import type { ReactNode } from 'react';
import type { Status } from '../../api/queries.js';
import { Card } from '../../components/card.js';
import { Empty } from '../../components/states.js';
import { Usage } from '../../components/usage.js';

export function Caps({ caps }: Pick<Status, 'caps'>): ReactNode {
  return (
    <Card title="Today’s caps" actions={<span className="muted small">Reset at midnight UTC</span>}>
      {caps.length === 0 ? (
        <Empty title="No daily caps">
          Give a tool <code>max_calls_per_day</code> or <code>max_per_day</code> to bound what it can do.
        </Empty>
      ) : (
        <ul className="stack">
          {caps.map((cap) => (
            <Usage key={`${cap.tool} ${cap.rule}`} {...cap} />
          ))}
        </ul>
      )}
    </Card>
  );
}
