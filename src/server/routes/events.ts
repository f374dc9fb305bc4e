import { SallyportError } from '../../wire/errors.js';
import { UpdateSchema } from '../../wire/inspection/update.js';
import { LIMITS } from '../../wire/limits.js';
import { route } from '../route.js';

export const events = route({
  name: 'watchEvents',
  summary: 'Follow what is committed',
  method: 'GET',
  path: '/operator/events',
  access: 'operator',
  output: UpdateSchema,
  isStream: true,
  statuses: { 200: 'Server-sent `update` events, at most four a second.' },
  async handle({ isStillAdmitted }, services) {
    const { updates } = services;
    if (services.isDraining) throw new SallyportError('unavailable', 'the gate is shutting down');
    if (updates.size >= LIMITS.eventStreams)
      throw new SallyportError('unavailable', `the limit of ${LIMITS.eventStreams} event streams is reached`);
    return { stream: (response) => updates.add(response, () => !services.isDraining && isStillAdmitted()) };
  },
});
