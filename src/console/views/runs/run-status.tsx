import type { ReactNode } from 'react';
import type { RunSummary } from '../../../wire/inspection/runs.js';
import { Badge } from '../../components/badge.js';

const TONES = { open: 'accent', ended: 'neutral', terminated: 'denied', contained: 'denied' } as const;

export function RunStatus({ status }: Pick<RunSummary, 'status'>): ReactNode {
  return <Badge tone={TONES[status]}>{status}</Badge>;
}
