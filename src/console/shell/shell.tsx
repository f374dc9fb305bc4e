import { Compass, Snowflake } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, Route, Switch } from 'wouter';
import type { FreezeState } from '../../wire/operating.js';
import { useConnection } from '../api/live.js';
import { useStatus } from '../api/queries.js';
import { Page } from '../components/page.js';
import { Empty } from '../components/states.js';
import { Text } from '../components/text.js';
import { Toasts } from '../components/toast.js';
import { Sidebar } from './sidebar.js';
import { ViewBoundary } from './view-boundary.js';
import { VIEWS } from './views.js';

export function Shell({ operator }: { operator: string }): ReactNode {
  const connection = useConnection();
  const status = useStatus().data;
  return (
    <div className="shell">
      <Sidebar operator={operator} connection={connection} pending={status?.pending ?? 0} />
      <main>
        {status?.freeze.frozen && <FrozenBanner freeze={status.freeze} />}
        <Switch>
          {VIEWS.map(({ path, View }) => (
            <Route key={path} path={path}>
              <ViewBoundary key={path}>
                <View />
              </ViewBoundary>
            </Route>
          ))}
          <Route>
            <Page title="Not found">
              <Empty icon={Compass} title="The console has no such page">
                <Link href="/">Go to the overview</Link>
              </Empty>
            </Page>
          </Route>
        </Switch>
      </main>
      <Toasts />
    </div>
  );
}

function FrozenBanner({ freeze: { by, reason } }: { freeze: FreezeState }): ReactNode {
  return (
    <div className="frozen-banner" data-tone="denied" role="status">
      <Snowflake size={16} aria-hidden />
      <p>
        <strong>The gate is frozen.</strong> No call is released. <Text>{by && `Frozen by ${by}`}</Text>
        <Text>{reason && `: ${reason}`}</Text>
      </p>
    </div>
  );
}
