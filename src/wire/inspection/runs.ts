import { type Static, Type } from '@sinclair/typebox';
import { oneOf } from '../one-of.js';
import { ActionSummarySchema } from './actions.js';
import { StateCountsSchema } from './counts.js';
import { CallerSchema, NextSchema } from './words.js';

export const RunSummarySchema = Type.Object({
  run_id: Type.String(),
  caller: CallerSchema,
  agent: Type.String({ description: 'Of its latest call.' }),
  parent_run_id: Type.Optional(Type.String()),
  status: oneOf(['open', 'ended', 'terminated', 'contained']),
  calls: Type.Integer(),
  states: StateCountsSchema,
  last_tool: Type.String(),
  started_at: Type.String(),
  active_at: Type.String({ description: 'The time of its latest ask.' }),
});
export type RunSummary = Static<typeof RunSummarySchema>;

export const RunListSchema = Type.Object({ runs: Type.Array(RunSummarySchema), next: NextSchema });
export type RunList = Static<typeof RunListSchema>;

export const RunDetailSchema = Type.Object({
  run: RunSummarySchema,
  budgets: Type.Array(Type.Object({ rule: Type.String(), used: Type.String(), limit: Type.String() }), {
    description: 'Those of its whole tree. Amounts are exact, in decimal.',
  }),
  calls: Type.Array(ActionSummarySchema, { description: 'Newest first.' }),
  next: NextSchema,
});
export type RunDetail = Static<typeof RunDetailSchema>;
