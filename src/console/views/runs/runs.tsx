import type { ReactNode } from 'react';
import { useParams } from 'wouter';
import { usePathname } from 'wouter/use-browser-location';
import { RunList } from './run-list.js';
import { RunPage } from './run-page.js';
import './runs.css';

export function Runs(): ReactNode {
  const { id } = useParams();
  // wouter's parameter is half decoded, so an id with a `%` or a `/` is read from the address itself.
  const segment = usePathname().split('/').findLast(Boolean) ?? '';
  return id ? <RunPage key={segment} segment={segment} /> : <RunList />;
}
