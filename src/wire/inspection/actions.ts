import { type Static, Type } from '@sinclair/typebox';
import { DECIDERS } from '../action.js';
import { FindingSchema } from '../finding.js';
import { oneOf } from '../one-of.js';
import { CallerSchema, NextSchema, StateSchema } from './words.js';

export const ActionSummarySchema = Type.Object(
  {
    action_id: Type.String(),
    tool: Type.String(),
    agent: Type.String({ description: 'Empty when the ask named none.' }),
    caller: CallerSchema,
    run_id: Type.Optional(Type.String()),
    turn: Type.Optional(Type.String()),
    server: Type.Optional(Type.String()),
    state: StateSchema,
    decided_by: Type.Optional(oneOf(DECIDERS)),
    rule: Type.Optional(Type.String()),
    reason: Type.String(),
    operator: Type.Optional(Type.String()),
    note: Type.Optional(Type.String()),
    findings: Type.Array(FindingSchema, { description: 'What guards said of the call.' }),
    result: Type.Optional(
      Type.Object(
        { verdict: Type.String(), findings: Type.Array(FindingSchema) },
        {
          description: 'What guards made of the result: `allow`, `redact` or `block`.',
        },
      ),
    ),
    outcome: Type.Optional(
      Type.Object({
        status: oneOf(['succeeded', 'failed']),
        result_hash: Type.Optional(Type.String()),
        completed_at: Type.String(),
      }),
    ),
    asked_at: Type.String(),
    updated_at: Type.String({ description: 'The time of its last step.' }),
    expires_at: Type.String(),
  },
  { description: 'One action as it is stored. It holds no argument value.' },
);
export type ActionSummary = Static<typeof ActionSummarySchema>;

export const ActionListSchema = Type.Object({ actions: Type.Array(ActionSummarySchema), next: NextSchema });
export type ActionList = Static<typeof ActionListSchema>;
