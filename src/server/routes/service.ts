import { setTimeout as sleep } from 'node:timers/promises';
import { Type } from '@sinclair/typebox';
import type { Logger } from 'pino';
import { Registry } from 'prom-client';
import type { Engine } from '../../machines/engine.js';
import { messageOf } from '../../wire/errors.js';
import { ok, route } from '../route.js';

const HEALTH_ROUTE = {
  method: 'GET',
  access: 'public',
  output: Type.Object({ status: Type.String() }),
} as const;

const REMEMBER_MS = 1000;
/** A load balancer waits about this long, whereas a hung database takes far longer to time out. */
const PATIENCE_MS = 1000;

/** What load balancers, scrapers and tools that check grants read. */
export const SERVICE_ROUTES = [
  route({
    name: 'grantKeys',
    summary: 'Get the public key that checks execution grants',
    method: 'GET',
    path: '/.well-known/jwks.json',
    access: 'public',
    output: Type.Object({ keys: Type.Array(Type.Object({})) }),
    statuses: { 200: 'A JSON Web Key Set. It is empty unless `execution_grant.format` is `jws`.' },
    async handle(_, { keyring, jwsKey }) {
      const keys = keyring.grantSigning?.format === 'jws' ? [(await jwsKey()).publicJwk] : [];
      return ok({ keys });
    },
  }),

  route({
    ...HEALTH_ROUTE,
    name: 'health',
    summary: 'See whether the process answers',
    path: '/healthz',
    statuses: { 200: '`ok`' },
    handle: async () => ok({ status: 'ok' }),
  }),

  route({
    ...HEALTH_ROUTE,
    name: 'readiness',
    summary: 'See whether the gate can decide',
    path: '/readyz',
    statuses: {
      200: '`ready`',
      503: '`unavailable`: the store cannot commit, or the gate is shutting down.',
    },
    async handle(_, { isDraining, isReady }) {
      if (!isDraining && (await isReady())) return ok({ status: 'ready' });
      return { status: 503, body: { status: 'unavailable' } };
    },
  }),

  route({
    name: 'metrics',
    summary: 'Scrape the metrics',
    method: 'GET',
    path: '/metrics',
    access: 'metrics',
    output: Type.String(),
    mediaType: Registry.PROMETHEUS_CONTENT_TYPE,
    statuses: { 200: "Prometheus's text format." },
    async handle(_, { engine, meters }) {
      const parts = await Promise.all([engine.call('metrics'), meters.registry.metrics()]);
      return ok(parts.join('\n'));
    },
  }),
];

/** Tests whether the store can commit. A test writes, and anyone may ask, so its result is kept a second. */
export function watchReadiness(engine: Engine, clock: () => number, logger: Logger): () => Promise<boolean> {
  let last: { atMs: number; isReady: Promise<boolean> } | undefined;
  /** While a probe hangs, its result is reused, so that probes do not pile up. */
  let isProbing = false;

  async function probe(): Promise<boolean> {
    isProbing = true;
    const commit = engine.call('probe').finally(() => {
      isProbing = false;
    });
    const timeUp = sleep(PATIENCE_MS, undefined, { ref: false }).then(() => {
      throw new Error(`no commit within ${PATIENCE_MS} ms`);
    });
    try {
      await Promise.race([commit, timeUp]);
      return true;
    } catch (error) {
      logger.error({ cause: messageOf(error) }, 'not ready');
      return false;
    }
  }

  return () => {
    if (!last || (!isProbing && Math.abs(clock() - last.atMs) >= REMEMBER_MS))
      last = { atMs: clock(), isReady: probe() };
    return last.isReady;
  };
}
