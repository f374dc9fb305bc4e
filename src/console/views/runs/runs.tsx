import type { ReactNode } from 'react';
import { useIdInPath } from '../../api/address.js';
import { RunList } from './run-list.js';
import { RunPage } from './run-page.js';
import './runs.css';

export function Runs(): ReactNode {
  const id = useIdInPath();
  return id ? <RunPage key={id} runId={id} /> : <RunList />;
}
