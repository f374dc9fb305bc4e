import { SallyportError } from '../../wire/errors.js';
import { UpdateSchema } from '../../wire/inspection/update.js';
import { LIMITS } from '../../wire/limits.js';
import { isStillOperator } from '../operator-access.js';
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
  async handle({ identity }, services) {
    const { updates } = services;
    if (services.isDraining) throw new SallyportError('unavailable', 'the gate is shutting down');
    if (updates.size >= LIMITS.eventStreams)
      throw new SallyportError('unavailable', `the limit of ${LIMITS.eventStreams} event streams is reached`);
    const isWelcome = async (): Promise<boolean> =>
      !services.isDraining && isStillOperator(services, identity).catch(() => false);
    return { stream: (response) => updates.add(response, isWelcome) };
  },
});
