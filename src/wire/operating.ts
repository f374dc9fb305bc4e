/** What the operator routes say about the gate as a whole. */
import { type Static, Type } from '@sinclair/typebox';

export const FreezeStateSchema = Type.Object({
  frozen: Type.Boolean(),
  reason: Type.Optional(Type.String()),
  by: Type.Optional(Type.String({ description: "`cli`, `telegram:<id>` or an operator's name." })),
  at: Type.Optional(Type.String()),
});
export type FreezeState = Static<typeof FreezeStateSchema>;

export const StandingGrantSchema = Type.Object({
  id: Type.String(),
  tool: Type.String(),
  agent: Type.Optional(Type.String({ description: 'Absent for every agent.' })),
  operator: Type.String({ description: 'Who issued it.' }),
  uses: Type.Integer({ description: 'How many calls it covers.' }),
  used: Type.Integer(),
  expires_at: Type.String(),
});
export type StandingGrant = Static<typeof StandingGrantSchema>;

export const ReloadReportSchema = Type.Object({
  closed_prompts: Type.Integer({ description: 'Open approvals that the new config outdated.' }),
  needs_restart: Type.Array(Type.String(), { description: 'Changed settings that are not yet in force.' }),
  warnings: Type.Array(Type.String()),
});
export type ReloadReport = Static<typeof ReloadReportSchema>;
