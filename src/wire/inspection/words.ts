/** Schemas for the words that several views share. */
import { Type } from '@sinclair/typebox';
import { ACTION_STATES } from '../action.js';
import { oneOf } from '../one-of.js';

export const StateSchema = oneOf(ACTION_STATES);

export const NextSchema = Type.Optional(
  Type.String({
    description:
      'Where to go on; absent at the end. A filtered page may be short, or empty, and still have it.',
  }),
);

export const CallerSchema = Type.Optional(Type.String({ description: 'Absent for the shared token.' }));
