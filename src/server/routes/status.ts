import { Type } from '@sinclair/typebox';
import { freezeStateOf } from '../../machines/controls/freeze.js';
import { FreezeStateSchema, StandingGrantSchema } from '../../wire/operating.js';
import { formatTime } from '../../wire/time.js';
import { route } from '../route.js';
import { standingGrantOf } from './grants.js';

const CapSchema = Type.Object(
  { tool: Type.String(), rule: Type.String(), used: Type.String(), limit: Type.String() },
  { description: "A daily cap with today's total. Amounts are exact, in decimal." },
);

const ReplicaSchema = Type.Object({
  id: Type.String(),
  host: Type.String(),
  policy: Type.String({ description: 'Opaque. It is equal for replicas that run the same policy.' }),
  seen_at: Type.String(),
  self: Type.Boolean({ description: 'Whether it is the one that answers.' }),
});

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
    replicas: Type.Optional(Type.Array(ReplicaSchema, { description: 'Only on PostgreSQL.' })),
    policies_differ: Type.Optional(Type.Boolean({ description: 'Only on PostgreSQL.' })),
  }),
  statuses: { 200: 'The gate now.' },
  async handle(_, { engine }) {
    const { freeze, containedCount, pendingCount, grants, caps, replicas } = await engine.call('status');
    return {
      status: 200,
      body: {
        freeze: freezeStateOf(freeze),
        contained: containedCount,
        pending: pendingCount,
        grants: grants.map(standingGrantOf),
        caps,
        replicas: replicas?.map(({ id, host, policy, seenAtMs, isSelf }) => ({
          id,
          host,
          policy,
          seen_at: formatTime(seenAtMs),
          self: isSelf,
        })),
        policies_differ: replicas?.some(({ hasSamePolicy }) => !hasSamePolicy),
      },
    };
  },
});
