import { Type } from '@sinclair/typebox';
import { route } from '../route.js';

const HEALTH_ROUTE = {
  method: 'GET',
  access: 'public',
  output: Type.Object({ status: Type.String() }),
} as const;

export const health = route({
  ...HEALTH_ROUTE,
  name: 'health',
  summary: 'See whether the process answers',
  path: '/healthz',
  statuses: { 200: '`ok`' },
  handle: async () => ({ status: 200, body: { status: 'ok' } }),
});

export const readiness = route({
  ...HEALTH_ROUTE,
  name: 'readiness',
  summary: 'See whether the gate can decide',
  path: '/readyz',
  statuses: { 200: '`ready`', 503: '`unavailable`: the store cannot commit, or the gate is shutting down.' },
  async handle(_, { isDraining, isReady }) {
    if (!isDraining && (await isReady())) return { status: 200, body: { status: 'ready' } };
    return { status: 503, body: { status: 'unavailable' } };
  },
});
