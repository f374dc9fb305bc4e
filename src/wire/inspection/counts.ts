import { type Static, Type } from '@sinclair/typebox';
import { oneOf } from '../one-of.js';

export const StateCountsSchema = Type.Object({
  pending: Type.Integer(),
  allowed: Type.Integer(),
  denied: Type.Integer(),
  expired: Type.Integer(),
  consumed: Type.Integer(),
});
export type StateCounts = Static<typeof StateCountsSchema>;

export const CountsSchema = Type.Object({
  states: StateCountsSchema,
  queues: Type.Array(
    Type.Object({
      tool: Type.String({ description: "A rule's name or pattern." }),
      depth: Type.Integer({ description: 'Commands that have their turn or wait for it.' }),
      pending: Type.Integer({ description: 'Actions that wait for a human.' }),
    }),
  ),
});
export type Counts = Static<typeof CountsSchema>;

export const TREND_WINDOWS = ['1h', '24h', '7d'] as const;
export type TrendWindow = (typeof TREND_WINDOWS)[number];

export const TrendSchema = Type.Object(
  {
    window: oneOf(TREND_WINDOWS),
    bucket_seconds: Type.Integer(),
    buckets: Type.Array(Type.Object({ at: Type.String(), ...StateCountsSchema.properties }), {
      description: 'Oldest first, with no gaps. `at` is the start of a bucket.',
    }),
    tools: Type.Array(Type.Object({ tool: Type.String(), ...StateCountsSchema.properties }), {
      description: 'By rule, busiest first. Tools that no rule lists share the empty name.',
    }),
  },
  { description: 'How the actions that were asked in a window now stand.' },
);
export type Trend = Static<typeof TrendSchema>;
