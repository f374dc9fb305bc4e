import type { ReactNode } from 'react';
import { Page } from '../../components/page.js';

export function Playground(): ReactNode {
  return <Page title="Playground" />;
}
