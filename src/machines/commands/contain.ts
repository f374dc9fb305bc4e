import { SallyportError } from '../../wire/errors.js';
import { LIMITS } from '../../wire/limits.js';
import { type Containment, liftContainment, listContainments, putInContainment } from '../containment.js';
import { pardonRun } from '../runs/pardon.js';
import type { Supervisor } from '../supervisor.js';

type Order = Pick<Containment, 'kind' | 'id' | 'by' | 'reason'>;

/** Stops every call of one run, agent, server or caller. A second order keeps the first reason and time. */
export async function contain(
  supervisor: Supervisor,
  order: Order,
): Promise<{ changed: boolean; containment: Containment }> {
  if (order.id.trim() === '' || [...order.id].length > LIMITS.nameLength)
    throw new SallyportError('bad_input', `the id must have 1 to ${LIMITS.nameLength} characters`);
  const result = await supervisor.runForGate((turn) => putInContainment(turn, order));
  if (result) return result;
  throw new SallyportError(
    'conflict',
    `at most ${LIMITS.containments} things can be contained: release some, or freeze the gate`,
  );
}

/** Lifts every containment of this kind and id, whoever ordered it. */
export function release(supervisor: Supervisor, order: Omit<Order, 'reason'>): Promise<{ changed: boolean }> {
  return supervisor.runForGate((turn) => {
    const found = listContainments(turn.transaction, order);
    for (const containment of found) {
      liftContainment(turn, containment, order.by);
      const run = runBehind(containment);
      if (run) pardonRun(turn.transaction, run);
    }
    return { changed: found.length > 0 };
  });
}

/** Newest first. */
export async function contained({ store }: Supervisor): Promise<Containment[]> {
  const all = await store.read((view) => listContainments(view));
  return all.sort((first, second) => second.atMs - first.atMs);
}

/** A damaged record has lost its origin, but only a guard contains a run for one caller. */
function runBehind({ origin, kind, id, caller }: Containment): Containment['origin'] {
  if (origin) return origin;
  return kind === 'run' && caller !== undefined ? { caller: caller || undefined, runId: id } : undefined;
}
