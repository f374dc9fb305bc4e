import { type Static, Type } from '@sinclair/typebox';
import { oneOf } from '../one-of.js';
import { ActionSummarySchema } from './actions.js';
import { ShownReceiptSchema } from './receipts.js';
import { StateSchema } from './words.js';

const CheckSchema = Type.Object({
  name: Type.String({ description: 'Named like a rule: `listed`, `args.amount`, `operator`.' }),
  result: oneOf(['pass', 'ask', 'deny']),
  detail: Type.Optional(Type.String()),
});

export const WhySchema = Type.Object(
  {
    checks: Type.Array(CheckSchema),
    decisive: Type.Optional(
      Type.Integer({
        description: 'The index of the check that decided, or that keeps a pending action waiting.',
      }),
    ),
  },
  { description: 'Every check in order, then what a human, the caller or a lapse decided.' },
);
export type Why = Static<typeof WhySchema>;

export const HistoryStepSchema = Type.Object({
  event: Type.String({ description: "The machine's event, such as `approve`." }),
  at: Type.String({ description: 'With milliseconds.' }),
  from: StateSchema,
  to: StateSchema,
  checks: Type.Array(CheckSchema),
  snapshot: Type.Unknown({ description: "The machine's snapshot after this step." }),
  receipt: Type.Optional(ShownReceiptSchema),
});
export type HistoryStep = Static<typeof HistoryStepSchema>;

export const ActionHistorySchema = Type.Object({
  action: Type.Object({
    ...ActionSummarySchema.properties,
    args_hash: Type.String(),
    policy_hash: Type.String(),
    binding_hash: Type.String(),
  }),
  steps: Type.Array(HistoryStepSchema, { description: 'Oldest first.' }),
  why: WhySchema,
});
export type ActionHistory = Static<typeof ActionHistorySchema>;
