import { keepPreviousData } from '@tanstack/react-query';
import { ListFilter, Radio } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import { ACTION_STATES, type ActionState } from '../../../wire/action.js';
import type { ActionSummary, ActionList as Listing } from '../../../wire/inspection/actions.js';
import { actionPath } from '../../api/address.js';
import { useGet } from '../../api/queries.js';
import { PageTurner } from '../../components/button.js';
import { useSteadyRows } from '../../components/feed.js';
import { Card, Empty, Loaded } from '../../components/layout.js';
import { StateBadge, Text } from '../../components/text.js';
import { Time } from '../../components/time.js';

const PAGE_SIZE = 30;

export interface Filter {
  state?: ActionState;
  tool: string;
  agent: string;
}

interface ActionListProps {
  filter: Filter;
  onFilter: (filter: Filter) => void;
  chosenId?: string;
}

export function ActionList({ filter, onFilter, chosenId }: ActionListProps): ReactNode {
  // The cursors that led to this page. They hold only for the filter under which they were given.
  const [trail, setTrail] = useState({ filter, cursors: [] as string[] });
  const cursors = trail.filter === filter ? trail.cursors : [];
  const query = {
    state: filter.state,
    tool: filter.tool.trim(),
    agent: filter.agent.trim(),
    before: cursors.at(-1),
  };
  const listing = useGet<Listing>(
    '/operator/actions',
    { ...query, limit: PAGE_SIZE },
    { placeholderData: keepPreviousData },
  );
  const next = listing.isPlaceholderData ? undefined : listing.data?.next;

  const pager = (
    <PageTurner
      cursors={cursors}
      next={next}
      labels={{ back: 'Newer actions', forward: 'Older actions' }}
      onTurn={(turned) => setTrail({ filter, cursors: turned })}
    />
  );

  return (
    <Card flush title="Actions" className="inspector-list" actions={pager}>
      <Filters filter={filter} onFilter={onFilter} />
      <Loaded query={listing}>
        {({ actions }) =>
          actions.length > 0 ? (
            <Rows
              key={JSON.stringify([query, listing.isPlaceholderData])}
              actions={actions}
              chosenId={chosenId}
            />
          ) : Object.values(query).some(Boolean) ? (
            <Empty icon={ListFilter} title={next ? 'No match on this page' : 'No action matches'}>
              {next ? 'Go on to older actions.' : 'A tool or an agent must be named in full.'}
            </Empty>
          ) : (
            <Empty icon={Radio} title="No actions yet">
              Each call that an agent asks for appears here as it happens.
            </Empty>
          )
        }
      </Loaded>
    </Card>
  );
}

function Filters({ filter, onFilter }: Omit<ActionListProps, 'chosenId'>): ReactNode {
  return (
    <div className="inspector-filters">
      <select
        aria-label="State"
        value={filter.state ?? ''}
        onChange={({ target }) =>
          onFilter({ ...filter, state: ACTION_STATES.find((state) => state === target.value) })
        }
      >
        <option value="">Any state</option>
        {ACTION_STATES.map((state) => (
          <option key={state}>{state}</option>
        ))}
      </select>
      <input
        aria-label="Tool"
        placeholder="Tool"
        autoCapitalize="off"
        value={filter.tool}
        onChange={({ target }) => onFilter({ ...filter, tool: target.value })}
      />
      <input
        aria-label="Agent"
        placeholder="Agent"
        autoCapitalize="off"
        value={filter.agent}
        onChange={({ target }) => onFilter({ ...filter, agent: target.value })}
      />
    </div>
  );
}

function Rows({ actions, chosenId }: { actions: ActionSummary[]; chosenId?: string }): ReactNode {
  const { rows, readerProps } = useSteadyRows({ rows: actions }, (action) => action.action_id);
  return (
    <ul aria-label="Actions" {...readerProps}>
      {rows.map((action) => (
        <Row key={action.action_id} action={action} chosen={action.action_id === chosenId} />
      ))}
    </ul>
  );
}

function Row({ action, chosen }: { action: ActionSummary; chosen: boolean }): ReactNode {
  return (
    <li>
      <Link href={actionPath(action.action_id)} aria-current={chosen} onClick={() => scrollTo({ top: 0 })}>
        <Text mono truncate>
          {action.tool}
        </Text>
        <StateBadge state={action.state} />
        <Text truncate className="muted small">
          {action.agent || action.action_id}
        </Text>
        <span className="muted small">
          <Time at={action.asked_at} />
        </span>
      </Link>
    </li>
  );
}
