import { SallyportError } from '../../wire/errors.js';
import { ReloadReportSchema } from '../../wire/operating.js';
import { route } from '../route.js';

export const reload = route({
  name: 'reload',
  summary: 'Read the config and its .env again',
  method: 'POST',
  path: '/operator/reload',
  access: 'operator',
  output: ReloadReportSchema,
  statuses: { 200: 'The new config is in force.' },
  refusals: { 409: 'The files cannot be used, and nothing has changed. `reason` says why.' },
  async handle({ identity }, services) {
    if (!services.reload) throw new SallyportError('conflict', 'this gate has no config file to read again');
    return { status: 200, body: await services.reload(identity.name) };
  },
});
