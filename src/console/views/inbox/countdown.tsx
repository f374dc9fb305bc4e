import { Timer } from 'lucide-react';
import type { ReactNode } from 'react';
import { formatDuration } from '../../../wire/duration.js';
import { useNow } from '../../api/clock.js';

const URGENT_MS = 60_000;

export function Countdown({ until }: { until: string }): ReactNode {
  const leftMs = Date.parse(until) - useNow();
  return (
    <time
      className="countdown"
      dateTime={until}
      title={`Expires at ${until}`}
      data-urgent={leftMs < URGENT_MS}
    >
      <Timer size={13} aria-hidden />
      {leftMs > 0 ? `${formatDuration(leftMs).replace(/(?<=\D)(?=\d)/, ' ')} left` : 'out of time'}
    </time>
  );
}
