import { Type } from '@sinclair/typebox';
import type { Grant } from '../../machines/approvals/grants.js';
import { parseDurationMs } from '../../wire/duration.js';
import { type StandingGrant, StandingGrantSchema } from '../../wire/operating.js';
import { GrantRequestSchema } from '../../wire/requests.js';
import { formatTime } from '../../wire/time.js';
import { route } from '../route.js';

export const listGrants = route({
  name: 'listGrants',
  summary: 'List the live standing grants',
  method: 'GET',
  path: '/operator/grants',
  access: 'operator',
  output: Type.Object({ grants: Type.Array(StandingGrantSchema) }),
  statuses: { 200: 'The earliest to expire first.' },
  async handle(_, { engine }) {
    return { status: 200, body: { grants: (await engine.call('grants')).map(standingGrantOf) } };
  },
});

export const issueGrant = route({
  name: 'issueGrant',
  summary: 'Approve a bounded run of calls ahead',
  method: 'POST',
  path: '/operator/grants',
  access: 'operator',
  input: GrantRequestSchema,
  output: StandingGrantSchema,
  statuses: { 200: 'The new grant.' },
  async handle({ identity, input: { tool, duration, uses, agent } }, { engine }) {
    const request = {
      tool,
      durationMs: parseDurationMs(duration) ?? 0,
      uses,
      agent,
      operator: identity.name,
    };
    return { status: 200, body: standingGrantOf(await engine.call('grant', request)) };
  },
});

export const endGrant = route({
  name: 'endGrant',
  summary: 'End a standing grant now',
  method: 'POST',
  path: '/operator/grants/:id/end',
  access: 'operator',
  output: StandingGrantSchema,
  statuses: { 200: 'The grant as it stood.' },
  async handle({ identity, id }, { engine }) {
    const ended = await engine.call('ungrant', { id, operator: identity.name });
    return { status: 200, body: standingGrantOf(ended) };
  },
});

export function standingGrantOf({
  id,
  tool,
  agent,
  operator,
  uses,
  used,
  expiresAtMs,
}: Grant): StandingGrant {
  return { id, tool, agent, operator, uses, used, expires_at: formatTime(expiresAtMs) };
}
