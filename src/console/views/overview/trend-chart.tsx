import type { ReactNode } from 'react';
import { Bar, BarChart, CartesianGrid, Tooltip, XAxis, YAxis } from 'recharts';
import type { Trend } from '../../../wire/inspection/counts.js';
import { STACKED_STATES } from '../../components/usage.js';

const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: 'short' });
const DAY = new Intl.DateTimeFormat(undefined, { weekday: 'short', hour: 'numeric' });
const RANGE = new Intl.DateTimeFormat(undefined, { weekday: 'short', hour: 'numeric', minute: '2-digit' });
const COMPACT = new Intl.NumberFormat(undefined, { notation: 'compact' });
const AXIS = { axisLine: false, tickLine: false, tick: { fill: 'var(--text-muted)', fontSize: 11 } };

export function TrendChart({ trend }: { trend: Trend }): ReactNode {
  const ticks = trend.window === '7d' ? DAY : CLOCK;
  return (
    <BarChart
      responsive
      width="100%"
      height="100%"
      data={trend.buckets}
      barCategoryGap="14%"
      aria-label="Calls over time, by their state now. The arrow keys step through them."
    >
      <CartesianGrid vertical={false} stroke="var(--border)" />
      <XAxis {...AXIS} dataKey="at" minTickGap={48} tickFormatter={(at) => ticks.format(Date.parse(at))} />
      <YAxis {...AXIS} width={40} allowDecimals={false} tickFormatter={(count) => COMPACT.format(count)} />
      <Tooltip
        isAnimationActive={false}
        cursor={{ fill: 'var(--surface-2)', stroke: 'none' }}
        content={({ label }) => <BucketCard trend={trend} at={label} />}
      />
      {STACKED_STATES.map((state) => (
        <Bar key={state} dataKey={state} stackId="all" fill={`var(--${state})`} isAnimationActive={false} />
      ))}
    </BarChart>
  );
}

function BucketCard({ trend, at }: { trend: Trend; at: unknown }): ReactNode {
  const bucket = trend.buckets.find((candidate) => candidate.at === at);
  if (!bucket) return null;
  const startMs = Date.parse(bucket.at);
  return (
    <div className="card trend-tooltip small" role="status">
      <strong>{RANGE.formatRange(startMs, startMs + trend.bucket_seconds * 1000)}</strong>
      {STACKED_STATES.toReversed().map((state) => (
        <div key={state} className="row" data-tone={state}>
          <span className="dot" />
          <span className="muted">{state}</span>
          <strong>{bucket[state].toLocaleString()}</strong>
        </div>
      ))}
    </div>
  );
}
