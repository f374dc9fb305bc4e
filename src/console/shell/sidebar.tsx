import { LogOut } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useLocation } from 'wouter';
import type { Connection } from '../api/live.js';
import { signOut } from '../api/session.js';
import { Button } from '../components/button.js';
import { Text } from '../components/text.js';
import { toast } from '../components/toast.js';
import logo from './logo.svg';
import { VIEWS } from './views.js';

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

export function Sidebar({ operator, connection, pending }: SidebarProps): ReactNode {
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
