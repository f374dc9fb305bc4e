import { Type } from '@sinclair/typebox';
import { freezeStateOf } from '../../machines/freeze.js';
import { FreezeStateSchema, StandingGrantSchema } from '../../wire/operating.js';
import { route } from '../route.js';
import { standingGrantOf } from './grants.js';

const CapSchema = Type.Object(
  { tool: Type.String(), rule: Type.String(), used: Type.String(), limit: Type.String() },
  { description: "A daily cap with today's total. Amounts are exact, in decimal." },
);

export const status = route({
  name: 'showStatus',
  summary: "See the freeze, the open approvals, the grants and today's totals",
  method: 'GET',
  path: '/operator/status',
  access: 'operator',
  output: Type.Object({
    freeze: FreezeStateSchema,
    contained: Type.Integer({ description: 'How many containments are in force.' }),
    pending: Type.Integer({ description: 'How many actions wait for a human.' }),
    grants: Type.Array(StandingGrantSchema),
    caps: Type.Array(CapSchema),
  }),
  statuses: { 200: 'The gate now.' },
  async handle(_, { engine }) {
    const { freeze, containedCount, pendingCount, grants, caps } = await engine.call('status');
    return {
      status: 200,
      body: {
        freeze: freezeStateOf(freeze),
        contained: containedCount,
        pending: pendingCount,
        grants: grants.map(standingGrantOf),
        caps,
      },
    };
  },
});
