import {
  Compass,
  FlaskConical,
  Gauge,
  Inbox as InboxIcon,
  LogOut,
  Route as RouteIcon,
  ScrollText,
  Snowflake,
  Workflow,
} from 'lucide-react';
import { Component, type ReactNode } from 'react';
import { Link, Route, Switch, useLocation } from 'wouter';
import type { FreezeState } from '../../wire/operating.js';
import { type Connection, useConnection } from '../api/live.js';
import { signOut, useStatus } from '../api/queries.js';
import { Button } from '../components/button.js';
import { Empty, ErrorState, Page } from '../components/layout.js';
import { Text } from '../components/text.js';
import { Toasts, toast } from '../components/toast.js';
import { Activity } from '../views/activity/activity.js';
import { Inbox } from '../views/inbox/inbox.js';
import { Inspector } from '../views/inspector/inspector.js';
import { Overview } from '../views/overview/overview.js';
import { Playground } from '../views/playground/playground.js';
import { Runs } from '../views/runs/runs.js';
import logo from './logo.svg';

/** The views, in the order of the navigation. Paths here and in every `Link` are relative to `/console`. */
const VIEWS = [
  { name: 'Overview', href: '/', path: '/', Icon: Gauge, View: Overview },
  { name: 'Inbox', href: '/inbox', path: '/inbox/:id?', Icon: InboxIcon, View: Inbox },
  { name: 'Inspector', href: '/inspector', path: '/inspector/:id?', Icon: Workflow, View: Inspector },
  { name: 'Runs', href: '/runs', path: '/runs/:id?', Icon: RouteIcon, View: Runs },
  { name: 'Activity', href: '/activity', path: '/activity', Icon: ScrollText, View: Activity },
  { name: 'Playground', href: '/playground', path: '/playground', Icon: FlaskConical, View: Playground },
];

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

const CONNECTIONS = {
  connecting: { label: 'Connecting', tone: 'neutral' },
  live: { label: 'Live', tone: 'consumed' },
  reconnecting: { label: 'Reconnecting', tone: 'pending' },
  paused: { label: 'Paused', tone: 'neutral' },
} as const;

interface SidebarProps {
  operator: string;
  connection: Connection;
  pending: number;
}

function Sidebar({ operator, connection, pending }: SidebarProps): ReactNode {
  const [location] = useLocation();
  const section = `/${location.split('/')[1]}`;
  const { label, tone } = CONNECTIONS[connection];
  return (
    <header className="sidebar">
      <div className="brand">
        <img src={logo} alt="" width={24} height={24} />
        Sallyport
      </div>
      <nav aria-label="Views">
        {VIEWS.map(({ name, href, Icon }) => (
          <Link key={href} href={href} aria-current={href === section ? 'page' : undefined}>
            <Icon size={16} aria-hidden />
            {name}
            {href === '/inbox' && pending > 0 && (
              <span className="badge nav-count" data-tone="pending">
                {pending.toLocaleString()}
              </span>
            )}
          </Link>
        ))}
      </nav>
      <div className="connection" role="status" data-tone={tone}>
        <span className="dot" />
        {label}
      </div>
      <div className="operator">
        <Text truncate>{operator}</Text>
        <Button
          variant="ghost"
          size="small"
          icon={LogOut}
          aria-label="Sign out"
          title="Sign out"
          onClick={() => signOut().catch((error: Error) => toast(error.message, 'error'))}
        />
      </div>
    </header>
  );
}

/** Keeps the navigation working when a view throws. React can catch errors only in a class. */
class ViewBoundary extends Component<{ children: ReactNode }, { error?: unknown }> {
  override state: { error?: unknown } = {};

  static getDerivedStateFromError(error: unknown): { error: unknown } {
    return { error };
  }

  override render(): ReactNode {
    const { error } = this.state;
    if (error === undefined) return this.props.children;
    return <ErrorState error={error} retry={() => this.setState({ error: undefined })} />;
  }
}
