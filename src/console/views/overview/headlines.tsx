import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { ActionState } from '../../../wire/action.js';
import type { Trend } from '../../../wire/inspection/counts.js';
import type { Tone } from '../../components/text.js';
import { totalOf } from '../../components/usage.js';

export const WINDOW_NAMES = { '1h': 'hour', '24h': '24 hours', '7d': '7 days' };
const PERCENT = new Intl.NumberFormat(undefined, { style: 'percent', maximumFractionDigits: 1 });

export function Headlines({ trend, pending }: { trend: Trend; pending: number }): ReactNode {
  const calls = trend.buckets.reduce((sum, bucket) => sum + totalOf(bucket), 0);
  const count = (state: ActionState): number => trend.buckets.reduce((sum, bucket) => sum + bucket[state], 0);
  const share = (state: ActionState): string =>
    calls > 0 ? `${PERCENT.format(count(state) / calls)} of calls` : 'None';
  return (
    <dl className="headlines">
      <Headline name="Waiting for you" tone="pending" value={pending}>
        {pending > 0 ? <Link href="/inbox">Open the inbox</Link> : 'Nothing to decide'}
      </Headline>
      <Headline name="Calls" tone="accent" value={calls}>
        In the last {WINDOW_NAMES[trend.window]}
      </Headline>
      <Headline name="Consumed" tone="consumed" value={count('consumed')}>
        {share('consumed')}
      </Headline>
      <Headline name="Denied" tone="denied" value={count('denied')}>
        {share('denied')}
      </Headline>
    </dl>
  );
}

interface HeadlineProps {
  name: string;
  tone: Tone;
  value: number;
  children: ReactNode;
}

function Headline({ name, tone, value, children }: HeadlineProps): ReactNode {
  return (
    <div className="card" data-tone={tone}>
      <dt className="row muted">
        <span className="dot" />
        {name}
      </dt>
      <dd className="headline-value">{value.toLocaleString()}</dd>
      <dd className="muted small">{children}</dd>
    </div>
  );
}
