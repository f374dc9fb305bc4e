import { type AnyActorScope, createActor, createMachine, type SnapshotFrom } from 'xstate';
import type { StoredAction } from '../store/store.js';
import { ACTION_STATES, type ActionState } from '../wire/action.js';
import { type ActionContext, actionMachine, type MachineEvent } from './action-machine.js';

type ActionSnapshot = SnapshotFrom<typeof actionMachine>;

/** Where one action's machine stands. */
export interface Position {
  state: ActionState;
  context: ActionContext;
}

/** A snapshot leaves out the binding, which the action stores once. */
interface Persisted {
  status: string;
  value: string;
  context: Omit<ActionContext, 'binding'>;
}

/**
 * An actor is a stored snapshot, and is only in memory for one event. The machine has no children, timers
 * or effects, so all share a scope that does nothing, which costs far less than starting an actor.
 */
const SCOPE = inertScope();

const AT_REST = Object.fromEntries(
  ACTION_STATES.map((value) => [value, actionMachine.resolveState({ value, context: {} as ActionContext })]),
) as Record<ActionState, ActionSnapshot>;

/** Where the machine stands after `event`, or nothing if it does not take the event. */
export function advance(from: Position, event: MachineEvent): Position | undefined {
  const before = { ...AT_REST[from.state], context: from.context };
  const after = actionMachine.transition(before, event, SCOPE);
  return after === before ? undefined : { state: after.value, context: after.context };
}

export function persist({ state, context: { binding: _, ...context } }: Position): Persisted {
  return { status: AT_REST[state].status, value: state, context };
}

/** The context of a stored action, unless its snapshot is damaged or from another machine. */
export function contextOf({ binding, state, history }: StoredAction): ActionContext | undefined {
  const snapshot = history.at(-1)?.snapshot as Partial<Persisted> | null | undefined;
  const context = snapshot?.context;
  const isSound =
    snapshot?.value === state &&
    Object.hasOwn(AT_REST, state) &&
    snapshot.status === AT_REST[state].status &&
    typeof context?.ruling?.reason === 'string' &&
    Number.isInteger(context.revision) &&
    Array.isArray(context.charges) &&
    Array.isArray(context.shownCaps);
  return isSound ? { binding, ...context } : undefined;
}

function inertScope(): AnyActorScope {
  const self = createActor(createMachine({}));
  const ignore = (): void => {};
  const effects = { defer: ignore, emit: ignore, logger: ignore, stopChild: ignore, actionExecutor: ignore };
  return { self, system: self.system, id: self.id, sessionId: self.sessionId, ...effects };
}
