import { type Actor, createActor, type Snapshot } from 'xstate';
import type { StoredAction } from '../store/store.js';
import type { Binding } from '../wire/action.js';
import { type ActionContext, actionMachine } from './action-machine.js';

export type ActionActor = Actor<typeof actionMachine>;

/** A snapshot leaves out the binding, which the action stores once. */
interface Persisted {
  status: string;
  value: string;
  context: Omit<ActionContext, 'binding'>;
}

export function persist(actor: ActionActor): Persisted {
  const { status, value, context } = actor.getSnapshot();
  const { binding: _, ...rest } = context;
  return { status, value, context: rest };
}

/** The context of a stored action, unless its snapshot is damaged or from another machine. */
export function contextOf({ binding, state, history }: StoredAction): ActionContext | undefined {
  const snapshot = history.at(-1)?.snapshot as Partial<Persisted> | null | undefined;
  const context = snapshot?.context;
  const isSound =
    snapshot?.value === state &&
    Object.hasOwn(actionMachine.states, state) &&
    snapshot.status === (actionMachine.states[state]?.type === 'final' ? 'done' : 'active') &&
    typeof context?.ruling?.reason === 'string' &&
    Number.isInteger(context.revision) &&
    Array.isArray(context.charges) &&
    Array.isArray(context.shownCaps);
  return isSound ? { ...context, binding } : undefined;
}

/** A started actor: a new one for a binding, or the one that `snapshot` describes. */
export function startActor(binding: Binding, snapshot?: unknown): ActionActor {
  const persisted = snapshot as Persisted | undefined;
  const restored = persisted && { ...persisted, context: { ...persisted.context, binding }, children: {} };
  return createActor(actionMachine, {
    input: binding,
    snapshot: restored as Snapshot<unknown> | undefined,
  }).start();
}
