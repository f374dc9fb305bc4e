import type { ReactNode } from 'react';
import type { Trend } from '../../../wire/inspection/counts.js';
import { Card } from '../../components/card.js';
import { Empty } from '../../components/states.js';
import { Text } from '../../components/text.js';
import { StateBar, totalOf } from '../../components/usage.js';

const MOST_SHOWN = 8;

export function BusiestTools({ tools }: Pick<Trend, 'tools'>): ReactNode {
  const shown = tools.slice(0, MOST_SHOWN);
  const scale = Math.max(...shown.map(totalOf));
  return (
    <Card title="Busiest tools">
      {shown.length === 0 ? (
        <Empty title="No calls in this window">Tools are ranked here by how often agents ask for them.</Empty>
      ) : (
        <ol className="busiest">
          {shown.map((counts) => (
            <li key={counts.tool}>
              <Text mono={counts.tool !== ''} truncate>
                {counts.tool || 'Unlisted tools'}
              </Text>
              <StateBar counts={counts} scale={scale} />
              <strong>{totalOf(counts).toLocaleString()}</strong>
            </li>
          ))}
        </ol>
      )}
    </Card>
  );
}
