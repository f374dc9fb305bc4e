import { useQuery } from '@tanstack/react-query';
import { Inbox as InboxIcon } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { PendingList } from '../../../wire/inspection/pending.js';
import type { Json } from '../../../wire/json.js';
import { getExact } from '../../api/client.js';
import { Page } from '../../components/page.js';
import { PageTurner } from '../../components/page-turner.js';
import { Empty, Loaded } from '../../components/states.js';
import { useShortcuts } from '../../components/use-shortcuts.js';
import { ApprovalCard } from './approval-card.js';
import type { Approval } from './decisions.js';
import { Departed } from './departed.js';
import { Queue } from './queue.js';
import { useSelection } from './use-selection.js';
import './inbox.css';

const PAGE_SIZE = 25;

export function Inbox(): ReactNode {
  const [cursors, setCursors] = useState<string[]>([]);
  const after = cursors.at(-1);
  const query = useQuery({
    queryKey: ['pending', after],
    queryFn: () => getExact<PendingList<Json>>('/operator/pending', { limit: PAGE_SIZE, after }),
    // A list from an earlier visit would select a call that has ended since.
    gcTime: 0,
  });
  if (after !== undefined && query.data?.pending.length === 0) setCursors(cursors.slice(0, -1));

  return (
    <Page
      title="Inbox"
      description="Calls that wait for a person, oldest first."
      className="inbox"
      actions={<Legend />}
    >
      <Loaded query={query}>
        {({ pending, total, next }) => (
          <Desk key={after} approvals={pending}>
            <h2>{total.toLocaleString('en')} waiting</h2>
            {(after || next) && (
              <PageTurner
                cursors={cursors}
                next={next}
                labels={{ back: 'Older calls', forward: 'Newer calls' }}
                onTurn={setCursors}
              />
            )}
          </Desk>
        )}
      </Loaded>
    </Page>
  );
}

/** `children` head the list. */
function Desk({ approvals, children }: { approvals: Approval[]; children: ReactNode }): ReactNode {
  const { waiting, selected, departedId, select, move, settle } = useSelection(approvals);
  useShortcuts({ j: () => move(1), k: () => move(-1) });

  if (waiting.length === 0)
    return (
      <div className="card inbox-vacant">
        <Empty icon={InboxIcon} title="Nothing waits for you">
          When the policy asks for a person, the call appears here at once.
        </Empty>
      </div>
    );
  return (
    <div className="inbox-desk">
      <section className="card inbox-list">
        <header className="card-header">{children}</header>
        <Queue approvals={waiting} selectedId={selected?.action_id} onSelect={select} />
      </section>
      {selected && (
        <ApprovalCard
          key={selected.action_id}
          approval={selected}
          onDecided={() => settle(selected.action_id)}
        />
      )}
      {departedId && <Departed actionId={departedId} onNext={() => move(1)} />}
    </div>
  );
}

function Legend(): ReactNode {
  return (
    <ul className="inbox-legend muted small" aria-label="Keyboard shortcuts">
      {Object.entries({ j: 'next', k: 'previous', a: 'approve', d: 'deny', g: 'grant' }).map(
        ([key, meaning]) => (
          <li key={key}>
            <kbd>{key}</kbd> {meaning}
          </li>
        ),
      )}
    </ul>
  );
}
