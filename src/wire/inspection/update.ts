import { type Static, Type } from '@sinclair/typebox';
import { CountsSchema } from './counts.js';
import { StateSchema } from './words.js';

export const UpdateSchema = Type.Object(
  {
    action_ids: Type.Array(Type.String(), { description: 'The actions that moved.' }),
    transitions: Type.Array(
      Type.Object({ from: StateSchema, to: StateSchema, event: Type.String(), count: Type.Integer() }),
    ),
    overflowed: Type.Boolean({ description: 'More happened than is told here: read everything afresh.' }),
    changed: Type.Array(Type.String(), {
      description: 'Changes to the gate as a whole, named like their receipts: `freeze`, `grant`, `reload`.',
    }),
    counts: CountsSchema,
  },
  { description: 'The data of an `update` event: what was committed since the last. One is sent at once.' },
);
export type Update = Static<typeof UpdateSchema>;
