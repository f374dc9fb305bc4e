import { toDirectedGraph } from 'xstate/graph';
import type { ActionState } from '../../wire/action.js';
import type { Statechart } from '../../wire/inspection/actions.js';
import { actionMachine } from '../action.js';

/** Reads the statechart from the machine itself, so that a drawing cannot differ from what runs. */
export function describeStatechart(): Statechart {
  const { id, children } = toDirectedGraph(actionMachine);
  return {
    id,
    initial: actionMachine.config.initial as ActionState,
    states: children.map(({ stateNode: { key, description, type } }) => ({
      name: key as ActionState,
      description,
      final: type === 'final',
    })),
    transitions: children
      .flatMap(({ edges }) => edges)
      .map(({ source, target, transition: { eventType, guard } }) => ({
        event: eventType,
        from: source.key as ActionState,
        to: target.key as ActionState,
        guard: typeof guard === 'string' ? guard : undefined,
      })),
  };
}
