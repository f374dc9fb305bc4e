import type { ReactNode } from 'react';
import { Page } from '../../components/page.js';

export function Inbox(): ReactNode {
  return <Page title="Inbox" />;
}
