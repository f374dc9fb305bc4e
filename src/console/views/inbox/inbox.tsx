import { useQuery } from '@tanstack/react-query';
import { ChevronLeft, ChevronRight, Inbox as InboxIcon } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { PendingList } from '../../../wire/inspection/pending.js';
import type { Json } from '../../../wire/json.js';
import { getExact } from '../../api/client.js';
import { Button } from '../../components/button.js';
import { Page } from '../../components/page.js';
import { Empty, Loaded } from '../../components/states.js';
import { ApprovalCard } from './approval-card.js';
import type { Approval } from './decisions.js';
import { Departed } from './departed.js';
import { Queue } from './queue.js';
import { useSelection } from './use-selection.js';
import { useShortcuts } from './use-shortcuts.js';
import './inbox.css';

const PAGE_SIZE = 25;

export function Inbox(): ReactNode {
  /** Where each page after the first begins, up to the one that is shown. */
  const [cursors, setCursors] = useState<string[]>([]);
  const after = cursors.at(-1);
  const query = useQuery({
    queryKey: ['pending', after],
    queryFn: () => getExact<PendingList<Json>>('/operator/pending', { limit: PAGE_SIZE, after }),
    // A list from an earlier visit would select a call that has ended since.
    gcTime: 0,
  });
  const back = (): void => setCursors(cursors.slice(0, -1));
  if (after !== undefined && query.data?.pending.length === 0) back();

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
              <div className="row">
                <span className="muted small">Page {cursors.length + 1}</span>
                <Button
                  size="small"
                  icon={ChevronLeft}
                  aria-label="Older calls"
                  disabled={!after}
                  onClick={back}
                />
                <Button
                  size="small"
                  icon={ChevronRight}
                  aria-label="Newer calls"
                  disabled={!next}
                  onClick={() => next && setCursors([...cursors, next])}
                />
              </div>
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
