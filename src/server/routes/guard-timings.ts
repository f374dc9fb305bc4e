import { Type } from '@sinclair/typebox';
import { GuardTimingSchema } from '../../wire/guard-timing.js';
import { route } from '../route.js';

export const guardTimings = route({
  name: 'listGuards',
  summary: "See each guard's measured time against its budget",
  method: 'GET',
  path: '/operator/guards',
  access: 'operator',
  output: Type.Object({ guards: Type.Array(GuardTimingSchema) }),
  statuses: { 200: 'The guards, in the order in which they run.' },
  async handle(_, { engine }) {
    return { status: 200, body: { guards: await engine.call('guardTimings') } };
  },
});
