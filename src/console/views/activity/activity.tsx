import type { ReactNode } from 'react';
import { Page } from '../../components/page.js';

export function Activity(): ReactNode {
  return <Page title="Activity" />;
}
