import { ChartColumn, Table2 } from 'lucide-react';
import { lazy, type ReactNode, Suspense, useState } from 'react';
import { Link } from 'wouter';
import type { Trend } from '../../../wire/inspection/counts.js';
import { useCounts } from '../../api/queries.js';
import { Button } from '../../components/button.js';
import { Card, Empty, Loading } from '../../components/layout.js';
import { Time } from '../../components/time.js';
import { STACKED_STATES, totalOf } from '../../components/usage.js';
import { WINDOW_NAMES } from './headlines.js';

// The chart library is as large as the rest of the console, and no other view waits for it.
const TrendChart = lazy(async () => ({ default: (await import('./trend-chart.js')).TrendChart }));

export function Decisions({ trend }: { trend: Trend }): ReactNode {
  const [isTable, setTable] = useState(false);
  const busy = trend.buckets.filter((bucket) => totalOf(bucket) > 0);
  if (busy.length === 0) return <Quiet span={WINDOW_NAMES[trend.window]} />;

  const actions = (
    <>
      <ul className="trend-legend muted small">
        {STACKED_STATES.map((state) => (
          <li key={state} data-tone={state}>
            <span className="dot" /> {state}
          </li>
        ))}
      </ul>
      <Button
        size="small"
        variant="ghost"
        icon={isTable ? ChartColumn : Table2}
        aria-label={isTable ? 'Show as a chart' : 'Show as a table'}
        title={isTable ? 'Show as a chart' : 'Show as a table'}
        onClick={() => setTable(!isTable)}
      />
    </>
  );
  return (
    <Card title="Decisions over time" actions={actions} flush>
      {isTable ? (
        <TrendTable buckets={busy} />
      ) : (
        <div className="trend trend-chart">
          <Suspense fallback={<Loading />}>
            <TrendChart trend={trend} />
          </Suspense>
        </div>
      )}
    </Card>
  );
}

function Quiet({ span }: { span: string }): ReactNode {
  const { data } = useCounts();
  if (data && totalOf(data.states) === 0) return <FirstSteps />;
  return (
    <Card title="Decisions over time">
      <Empty icon={ChartColumn} title={`No calls in the last ${span}`} />
    </Card>
  );
}

function TrendTable({ buckets }: Pick<Trend, 'buckets'>): ReactNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it.
    <section className="trend table-scroll" tabIndex={0} aria-label="Calls by time and state">
      <table className="table">
        <thead>
          <tr>
            <th>From</th>
            {STACKED_STATES.map((state) => (
              <th key={state} className="numeric">
                {state}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {buckets.toReversed().map((bucket) => (
            <tr key={bucket.at}>
              <td>
                <Time at={bucket.at} format="full" />
              </td>
              {STACKED_STATES.map((state) => (
                <td key={state} className="numeric">
                  {bucket[state].toLocaleString()}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}

export function FirstSteps(): ReactNode {
  return (
    <Card title="The gate is ready, and no agent has asked yet">
      <ol className="first-steps">
        <li>
          <h3>Try your policy</h3>
          <p className="muted">See what the gate would decide for a call, and why. It changes nothing.</p>
          <Link href="/playground" className="button button-primary">
            Open the playground
          </Link>
        </li>
        <li>
          <h3>Connect an agent</h3>
          <p className="muted">Hook a coding agent, or put the gate in front of an MCP server.</p>
          <pre className="code-block">{'sallyport gate install --help\nsallyport mcp --help'}</pre>
        </li>
        <li>
          <h3>Or watch a demo</h3>
          <p className="muted">A second, temporary gate fills its own console with live traffic.</p>
          <pre className="code-block">sallyport demo --console</pre>
        </li>
      </ol>
    </Card>
  );
}
