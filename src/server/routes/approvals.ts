import { Type } from '@sinclair/typebox';
import { AnswerSchema, type PendingApproval, PendingApprovalSchema } from '../../wire/answer.js';
import { PendingListSchema } from '../../wire/inspection/pending.js';
import { PendingQuerySchema } from '../../wire/inspection/queries.js';
import { JsonText, writeJson } from '../../wire/write-json.js';
import { route } from '../route.js';

export const pending = route({
  name: 'listPending',
  summary: 'List the actions that wait for a human',
  method: 'GET',
  path: '/operator/pending',
  access: 'operator',
  input: PendingQuerySchema,
  output: PendingListSchema,
  statuses: { 200: 'Oldest first. A page ends at 4 MiB, so follow `next`.' },
  async handle({ input: { limit, after } }, { engine }) {
    const page = await engine.call('pendingPage', { limit: limit ? Number(limit) : undefined, after });
    return { status: 200, body: writeJson({ ...page, pending: page.pending.map(withExactArgs) }) };
  },
});

export const showAction = route({
  name: 'showAction',
  summary: 'See one action',
  method: 'GET',
  path: '/operator/actions/:id',
  access: 'operator',
  output: Type.Object({ ...AnswerSchema.properties, approval: Type.Optional(PendingApprovalSchema) }),
  statuses: { 200: 'The action, with its `approval` while it waits for a human.' },
  async handle({ id }, { engine }) {
    const [approval] = await engine.call('pending', { actionId: id });
    const answer = await engine.call('poll', { actionId: id });
    const isShown = approval !== undefined && approval.revision === answer.revision;
    return {
      status: 200,
      body: writeJson({ ...answer, approval: isShown ? withExactArgs(approval) : undefined }),
    };
  },
});

/** Parsing a page of dense arguments, only to write it again, would hold up every agent. */
function withExactArgs(approval: PendingApproval<string>): PendingApproval<JsonText> {
  return { ...approval, args: new JsonText(approval.args) };
}
