import { useGet } from '../../api/queries.js';
import './inspector.css';
import './stepper.css';
import { skipToken, useQuery } from '@tanstack/react-query';
import { Search, SearchX, X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link, useLocation } from 'wouter';
import type { ActionHistory, Statechart } from '../../../wire/inspection/actions.js';
import { actionPath, useIdInPath } from '../../api/address.js';
import { ApiError, get } from '../../api/client.js';
import { useCounts } from '../../api/queries.js';
import { Button } from '../../components/button.js';
import { Card, Empty, Loaded, Page } from '../../components/layout.js';
import { StateBadge, Text } from '../../components/text.js';
import { ActionList, type Filter } from './action-list.js';
import { Chart } from './chart.js';
import { StepDetail, Stepper, Why } from './history.js';
import { Queues } from './queues.js';

export function Inspector(): ReactNode {
  const id = useIdInPath();
  const [filter, setFilter] = useState<Filter>({ tool: '', agent: '' });
  const machine = useGet<Statechart>('/operator/machine', {}, { staleTime: 'static' });
  const counts = useCounts();
  const history = useQuery({ queryKey: ['history', id], queryFn: id ? () => readHistory(id) : skipToken });

  const action = history.data?.action;
  const steps = history.data?.steps;
  const [position, moveTo] = usePosition(id, steps?.length ?? 0);
  const step = steps?.[position];

  return (
    <Page
      title="Inspector"
      description="Watch actions move, and trace any one of them."
      actions={<FindById />}
    >
      <div className="stack inspector" data-chosen={Boolean(id)}>
        <Card
          flush
          className="inspector-chart"
          title={
            action ? (
              <span className="row">
                <Text mono>{action.tool}</Text>
                <StateBadge state={action.state} />
              </span>
            ) : (
              'Statechart'
            )
          }
          actions={
            id ? (
              <Link href="/inspector" className="button button-ghost button-small">
                <X size={14} aria-hidden />
                Close
              </Link>
            ) : (
              <span className="muted small">Choose a state to filter, or an action to trace</span>
            )
          }
        >
          <Loaded query={machine}>
            {(definition) => (
              <Chart
                machine={definition}
                counts={counts.data?.states}
                path={steps?.slice(0, position + 1)}
                filter={filter.state}
                onFilter={(state) => setFilter({ ...filter, state })}
              />
            )}
          </Loaded>
          {steps && <Stepper steps={steps} position={position} onMove={moveTo} />}
        </Card>
        <ActionList filter={filter} onFilter={setFilter} chosenId={id} />
        {id && (
          <div className="inspector-detail">
            <Loaded query={history}>
              {(found) =>
                found ? (
                  <>
                    <Why history={found} />
                    {step && <StepDetail step={step} earlier={found.steps[position - 1]} />}
                  </>
                ) : (
                  <Card>
                    <Empty icon={SearchX} title="No action has this id">
                      <Text mono>{id}</Text>
                    </Empty>
                  </Card>
                )
              }
            </Loaded>
          </div>
        )}
        <Queues counts={counts} />
      </div>
    </Page>
  );
}

async function readHistory(id: string): Promise<ActionHistory | null> {
  try {
    return await get<ActionHistory>(`/operator/actions/${encodeURIComponent(id)}/history`);
  } catch (error) {
    if (error instanceof ApiError && error.status === 404) return null;
    throw error;
  }
}

/** The index of the step on show. On the last step it follows the action as more are committed. */
function usePosition(id: string | undefined, length: number): [number, (position: number) => void] {
  const [held, setHeld] = useState<{ id?: string; position: number }>();
  const last = length - 1;
  return [
    held && held.id === id ? held.position : last,
    (position) => setHeld(position < last ? { id, position: Math.max(position, 0) } : undefined),
  ];
}

function FindById(): ReactNode {
  const [, navigate] = useLocation();
  function find(form: FormData): void {
    navigate(actionPath(String(form.get('id')).trim()));
  }
  return (
    <form className="row" action={find}>
      <input name="id" aria-label="Action id" placeholder="Find by action id" autoComplete="off" required />
      <Button type="submit" icon={Search} aria-label="Find" />
    </form>
  );
}
