import { type Static, Type } from '@sinclair/typebox';
import { FindingSchema } from './finding.js';

export const GuardTimingSchema = Type.Object(
  {
    guard: FindingSchema.properties.guard,
    stage: FindingSchema.properties.stage,
    cost: Type.Unsafe<'pure' | 'bounded'>({ enum: ['pure', 'bounded'] }),
    calls: Type.Integer(),
    mean_ms: Type.Number(),
    longest_ms: Type.Number(),
    budget_ms: Type.Number({ description: 'The mean that its cost allows.' }),
    slow: Type.Boolean({ description: 'Over its budget, after at least 20 calls.' }),
  },
  { description: "One guard's measured time since the config was loaded." },
);
export type GuardTiming = Static<typeof GuardTimingSchema>;
