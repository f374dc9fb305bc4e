import type { ReactNode } from 'react';
import type { Tone } from './badge.js';

const NEARLY_FULL = 0.8;

interface MeterProps {
  value: number;
  max: number;
  /** For screen readers. */
  label: string;
  /** Left out, the bar turns amber when nearly full and red when full. */
  tone?: Tone;
}

export function Meter({ value, max, label, tone }: MeterProps): ReactNode {
  const share = max > 0 ? Math.min(value / max, 1) : 1;
  const warning = share === 1 ? 'denied' : share >= NEARLY_FULL ? 'pending' : 'accent';
  return <meter className="meter" value={share} aria-label={label} data-tone={tone ?? warning} />;
}
