import { Type } from '@sinclair/typebox';
import { containmentStateOf } from '../../machines/controls/containment.js';
import { ContainmentStateSchema } from '../../wire/operating.js';
import { ContainRequestSchema, ReleaseRequestSchema } from '../../wire/requests.js';
import { route } from '../route.js';

export const listContained = route({
  name: 'listContained',
  summary: 'List what is contained',
  method: 'GET',
  path: '/operator/contained',
  access: 'operator',
  output: Type.Object({ contained: Type.Array(ContainmentStateSchema) }),
  statuses: { 200: 'The newest first.' },
  async handle(_, { engine }) {
    return { status: 200, body: { contained: (await engine.call('contained')).map(containmentStateOf) } };
  },
});

export const contain = route({
  name: 'contain',
  summary: 'Stop every call of a run, an agent, an MCP server or a caller',
  method: 'POST',
  path: '/operator/contain',
  access: 'operator',
  input: ContainRequestSchema,
  output: Type.Object({ changed: Type.Boolean(), ...ContainmentStateSchema.properties }),
  statuses: { 200: "Contained. An operator's second order keeps their first reason and time." },
  async handle({ identity, input: { kind, id, reason } }, { engine }) {
    const { changed, containment } = await engine.call('contain', { kind, id, reason, by: identity.name });
    return { status: 200, body: { changed, ...containmentStateOf(containment) } };
  },
});

export const release = route({
  name: 'release',
  summary: 'Lift a containment',
  method: 'POST',
  path: '/operator/release',
  access: 'operator',
  input: ReleaseRequestSchema,
  output: Type.Object({ changed: Type.Boolean(), remaining: Type.Array(ContainmentStateSchema) }),
  statuses: { 200: '`remaining` lists the containments that still hold this kind and id.' },
  refusals: { 409: 'Several containments fit. Name one with `by` and `caller`.' },
  async handle({ identity, input: { kind, id, by: heldBy, caller } }, { engine }) {
    const { changed, remaining } = await engine.call('release', {
      kind,
      id,
      heldBy,
      caller,
      by: identity.name,
    });
    return { status: 200, body: { changed, remaining: remaining.map(containmentStateOf) } };
  },
});
