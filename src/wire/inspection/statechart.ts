import { type Static, Type } from '@sinclair/typebox';
import { ACTION_STATES } from '../action.js';
import { oneOf } from '../one-of.js';
import { StateSchema } from './words.js';

export const StatechartSchema = Type.Object(
  {
    id: Type.String(),
    initial: StateSchema,
    states: Type.Array(
      Type.Object({ name: StateSchema, description: Type.Optional(Type.String()), final: Type.Boolean() }),
    ),
    transitions: Type.Array(
      Type.Object({
        event: Type.String(),
        from: StateSchema,
        to: oneOf(ACTION_STATES, 'Equal to `from` when the event changes only the context.'),
        guard: Type.Optional(Type.String()),
      }),
    ),
  },
  { description: 'The states and transitions of the machine that every action runs.' },
);
export type Statechart = Static<typeof StatechartSchema>;
