import type { ReactNode } from 'react';
import { Page } from '../../components/page.js';

export function Inspector(): ReactNode {
  return <Page title="Inspector" />;
}
