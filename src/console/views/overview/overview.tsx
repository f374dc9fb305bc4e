import type { ReactNode } from 'react';
import { Page } from '../../components/page.js';

export function Overview(): ReactNode {
  return <Page title="Overview" />;
}
