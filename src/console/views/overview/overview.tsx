import { keepPreviousData, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { TREND_WINDOWS, type Trend } from '../../../wire/inspection/counts.js';
import { setParameters, useParameters } from '../../api/address.js';
import { get } from '../../api/client.js';
import { useStatus } from '../../api/queries.js';
import { Page } from '../../components/page.js';
import { Loaded } from '../../components/states.js';
import { BusiestTools } from './busiest-tools.js';
import { Caps } from './caps.js';
import { Containment } from './containment.js';
import { Decisions } from './decisions.js';
import { FreezeButton } from './freeze-button.js';
import { Grants } from './grants.js';
import { Headlines } from './headlines.js';
import './overview.css';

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
