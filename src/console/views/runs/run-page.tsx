import { useQuery } from '@tanstack/react-query';
import { ArrowLeft, ShieldBan, ShieldCheck } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import type { RunDetail, RunSummary } from '../../../wire/inspection/actions.js';
import type { ContainmentState } from '../../../wire/operating.js';
import { runPath, useParameters } from '../../api/address.js';
import { get } from '../../api/client.js';
import { useContained } from '../../api/queries.js';
import { Button } from '../../components/button.js';
import { ContainDialog, ReleaseDialog } from '../../components/contain-dialogs.js';
import { Feed } from '../../components/feed.js';
import { Card, Loaded, Page } from '../../components/layout.js';
import { Badge, Text } from '../../components/text.js';
import { Time } from '../../components/time.js';
import { STACKED_STATES, StateBar, Usage } from '../../components/usage.js';
import { Timeline } from './timeline.js';

const PAGE_SIZE = 50;

export function RunPage({ runId }: { runId: string }): ReactNode {
  const { caller = '', before = '' } = Object.fromEntries(useParameters());
  const query = useQuery({
    queryKey: ['run', runId, caller, before],
    queryFn: () =>
      get<RunDetail>(`/operator/runs/${encodeURIComponent(runId)}`, { caller, before, limit: PAGE_SIZE }),
  });
  const actions = (
    <>
      <Link href="/runs" className="button">
        <ArrowLeft size={15} aria-hidden />
        All runs
      </Link>
      {query.data && <ContainButton run={query.data.run} />}
    </>
  );
  return (
    <Page title="Run" description={<Text mono>{runId}</Text>} actions={actions}>
      <Loaded query={query}>
        {({ run, budgets, calls, next }) => (
          <div className="run">
            <div className="stack run-side">
              <Summary run={run} />
              <Budgets budgets={budgets} />
            </div>
            <Feed key={before} title="Timeline" rows={calls} next={next} keyOf={(call) => call.action_id}>
              {(rows) => <Timeline calls={rows} />}
            </Feed>
          </div>
        )}
      </Loaded>
    </Page>
  );
}

function ContainButton({ run }: { run: RunSummary }): ReactNode {
  const [order, setOrder] = useState<'contain' | ContainmentState>();
  const { data } = useContained();
  // A run that is held through its parent or its agent cannot be released by its own id.
  const held = data?.contained.find(
    ({ kind, id, caller }) =>
      kind === 'run' && id === run.run_id && (caller === undefined || caller === (run.caller ?? '')),
  );
  const close = (): void => setOrder(undefined);
  return (
    <>
      <Button
        variant={held ? 'default' : 'danger'}
        icon={held ? ShieldCheck : ShieldBan}
        onClick={() => setOrder(held ?? 'contain')}
      >
        {held ? 'Release run' : 'Contain run'}
      </Button>
      {order === 'contain' && <ContainDialog target={{ kind: 'run', id: run.run_id }} onClose={close} />}
      {typeof order === 'object' && <ReleaseDialog target={order} onClose={close} />}
    </>
  );
}

function Summary({ run }: { run: RunSummary }): ReactNode {
  return (
    <Card title="Summary" actions={<RunStatus status={run.status} />}>
      <div className="stack">
        <dl className="facts">
          <dt>Agent</dt>
          <dd>
            <Text>{run.agent || 'Not named'}</Text>
          </dd>
          <dt>Caller</dt>
          <dd>
            <Text>{run.caller ?? 'The shared token'}</Text>
          </dd>
          {run.parent_run_id && (
            <>
              <dt>Parent</dt>
              <dd>
                <Link href={runPath(run.parent_run_id, run.caller)}>
                  <Text mono>{run.parent_run_id}</Text>
                </Link>
              </dd>
            </>
          )}
          <dt>Started</dt>
          <dd>
            <Time at={run.started_at} />
          </dd>
          <dt>Last call</dt>
          <dd>
            <Time at={run.active_at} />
          </dd>
        </dl>
        <StateBar counts={run.states} />
        <ul className="row small">
          {STACKED_STATES.filter((state) => run.states[state] > 0).map((state) => (
            <li key={state} data-tone={state}>
              <span className="dot" /> {run.states[state].toLocaleString()} {state}
            </li>
          ))}
        </ul>
      </div>
    </Card>
  );
}

function Budgets({ budgets }: Pick<RunDetail, 'budgets'>): ReactNode {
  return (
    <Card title="Budgets" actions={<span className="muted small">For the whole tree of runs</span>}>
      {budgets.length === 0 ? (
        <p className="muted">
          None applies. A <code>run_budget</code> guard bounds a run and those below it.
        </p>
      ) : (
        <ul className="stack">
          {budgets.map((budget) => (
            <Usage key={budget.rule} {...budget} />
          ))}
        </ul>
      )}
    </Card>
  );
}

const TONES = { open: 'accent', ended: 'neutral', terminated: 'denied', contained: 'denied' } as const;

export function RunStatus({ status }: Pick<RunSummary, 'status'>): ReactNode {
  return <Badge tone={TONES[status]}>{status}</Badge>;
}
