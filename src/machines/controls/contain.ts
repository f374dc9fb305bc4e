import { SallyportError } from '../../wire/errors.js';
import { LIMITS } from '../../wire/limits.js';
import { quoted, visible } from '../../wire/visible.js';
import { pardonRun } from '../runs/run.js';
import type { Supervisor } from '../supervisor.js';
import type { StoredContainment } from './containment.js';
import { keepUnlessNamed, liftContainment, listContainments, putInContainment } from './containment.js';
import type { Containment } from './holds.js';

type Order = Pick<Containment, 'kind' | 'id' | 'by' | 'reason'>;

const MOST_NAMED = 10;

/** Stops every call of one run, agent, server or caller. An operator's second order keeps their first reason. */
export async function contain(
  supervisor: Supervisor,
  order: Order,
): Promise<{ changed: boolean; containment: Containment }> {
  if (order.id.trim() === '' || [...order.id].length > LIMITS.nameLength)
    throw new SallyportError('bad_input', `the id must have 1 to ${LIMITS.nameLength} characters`);
  const result = await supervisor.write((turn) => putInContainment(turn, order));
  if (result) return result;
  throw new SallyportError(
    'conflict',
    `at most ${LIMITS.containments} things can be contained: release some, or freeze the gate`,
  );
}

/** Which containment of a target to lift, where it has several. */
interface Release extends Omit<Order, 'reason'> {
  heldBy?: string;
  caller?: string;
}

/** Lifts one containment, and gives those that still hold the same kind and id. */
export function release(
  supervisor: Supervisor,
  order: Release,
): Promise<{ changed: boolean; remaining: Containment[] }> {
  return supervisor.write((turn) => {
    const all = listContainments(turn.transaction, order);
    const chosen = choose(all, order);
    if (chosen) {
      liftContainment(turn, chosen, order.by);
      for (const other of all) if (other !== chosen) keepUnlessNamed(turn.transaction, other);
      const run = runBehind(chosen);
      if (run) pardonRun(turn.transaction, run, chosen.by);
    }
    return { changed: chosen !== undefined, remaining: all.filter((held) => held !== chosen) };
  });
}

/** The one that the order names. If it names none: the only one there is, or else the operator's own. */
function choose(
  all: StoredContainment[],
  { kind, id, by, heldBy, caller }: Release,
): StoredContainment | undefined {
  const fitting = all.filter(
    (held) => held.by === (heldBy ?? held.by) && held.caller === (caller ?? held.caller),
  );
  const [only, second] = fitting;
  const isChoice = (heldBy ?? caller) !== undefined || !only?.mustBeNamed;
  if (!second && isChoice) return only;
  const exact = fitting.find((held) => held.by === (heldBy ?? by) && !held.caller);
  if (exact) return exact;
  const holders = fitting.map((held) => `by ${held.by}${held.caller ? ` for caller ${held.caller}` : ''}`);
  const choices = visible(holders.slice(0, MOST_NAMED).join('; '));
  throw new SallyportError(
    'conflict',
    `${kind} ${quoted(id)} is contained ${choices}: say whose containment to release`,
  );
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
