import type { ReactNode } from 'react';
import { Page } from '../../components/page.js';

export function Runs(): ReactNode {
  return <Page title="Runs" />;
}
