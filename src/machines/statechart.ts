import { type Static, Type } from '@sinclair/typebox';
import { toDirectedGraph } from 'xstate/graph';
import { actionMachine } from './action-machine.js';

export const StatechartSchema = Type.Object(
  {
    id: Type.String(),
    initial: Type.String(),
    states: Type.Array(
      Type.Object({ name: Type.String(), description: Type.Optional(Type.String()), final: Type.Boolean() }),
    ),
    transitions: Type.Array(
      Type.Object({
        event: Type.String(),
        from: Type.String(),
        to: Type.String({ description: 'Equal to `from` when the event changes only the context.' }),
        guard: Type.Optional(Type.String()),
      }),
    ),
  },
  { description: 'The states and transitions of the machine that every action runs.' },
);
export type Statechart = Static<typeof StatechartSchema>;

/** Read from the machine itself, so that a drawing cannot differ from what runs. */
export function describeStatechart(): Statechart {
  const { id, children } = toDirectedGraph(actionMachine);
  return {
    id,
    initial: String(actionMachine.config.initial),
    states: children.map(({ stateNode: { key, description, type } }) => ({
      name: key,
      description,
      final: type === 'final',
    })),
    transitions: children
      .flatMap(({ edges }) => edges)
      .map(({ source, target, transition: { eventType, guard } }) => ({
        event: eventType,
        from: source.key,
        to: target.key,
        guard: typeof guard === 'string' ? guard : undefined,
      })),
  };
}
