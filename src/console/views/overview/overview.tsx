import { keepPreviousData, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { TREND_WINDOWS } from '../../../wire/choices.js';
import type { Trend } from '../../../wire/inspection/counts.js';
import { setParameters, useParameters } from '../../api/address.js';
import { get } from '../../api/client.js';
import { useStatus } from '../../api/queries.js';
import { Loaded, Page } from '../../components/layout.js';
import { Containment } from './containment.js';
import { Decisions } from './decisions.js';
import { FreezeButton } from './freeze-button.js';
import { Grants } from './grants.js';
import { Headlines } from './headlines.js';
import './overview.css';
import type { Status } from '../../api/queries.js';
import { Card, Empty } from '../../components/layout.js';
import { Text } from '../../components/text.js';
import { StateBar, totalOf, Usage } from '../../components/usage.js';

/** The window slides with no event to tell of it. */
const SLIDE_MS = 60_000;

export function Overview(): ReactNode {
  const asked = useParameters().get('window');
  const span = TREND_WINDOWS.find((known) => known === asked) ?? '1h';
  const status = useStatus();
  const trend = useQuery({
    queryKey: ['trend', span],
    queryFn: () => get<Trend>('/operator/trend', { window: span }),
    placeholderData: keepPreviousData,
    refetchInterval: SLIDE_MS,
  });
  const actions = (
    <>
      <fieldset className="segmented" aria-label="Time window">
        {TREND_WINDOWS.map((choice) => (
          <button
            key={choice}
            type="button"
            aria-pressed={choice === span}
            onClick={() => setParameters({ window: choice }, { replace: true })}
          >
            {choice}
          </button>
        ))}
      </fieldset>
      {status.data && <FreezeButton isFrozen={status.data.freeze.frozen} />}
    </>
  );
  return (
    <Page title="Overview" description="What your agents asked for, and what the gate did." actions={actions}>
      <Loaded query={status}>
        {({ pending, caps, grants }) => (
          <>
            <Loaded query={trend}>
              {(data) => (
                <>
                  <Headlines trend={data} pending={pending} />
                  <Decisions trend={data} />
                </>
              )}
            </Loaded>
            <div className="overview-grid">
              <Caps caps={caps} />
              <BusiestTools tools={trend.data?.tools ?? []} />
              <Grants grants={grants} />
              <Containment />
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}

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
