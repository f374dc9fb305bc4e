import { Type } from '@sinclair/typebox';
import { Registry } from 'prom-client';
import { route } from '../route.js';

export const metrics = route({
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
    return { status: 200, body: parts.join('\n') };
  },
});
