import { describeStatechart } from '../../machines/queries/statechart.js';
import { StatechartSchema } from '../../wire/inspection/statechart.js';
import { route } from '../route.js';

export const machine = route({
  name: 'showMachine',
  summary: 'See the statechart of an action',
  method: 'GET',
  path: '/operator/machine',
  access: 'operator',
  output: StatechartSchema,
  statuses: { 200: 'The statechart.' },
  handle: async () => ({ status: 200, body: describeStatechart() }),
});
