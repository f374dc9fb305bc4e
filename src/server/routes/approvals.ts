import { Type } from '@sinclair/typebox';
import { AnswerSchema, type PendingApproval, PendingApprovalSchema } from '../../wire/answer.js';
import { PendingListSchema } from '../../wire/inspection/actions.js';
import { DecisionRequestSchema, PendingQuerySchema } from '../../wire/requests.js';
import { JsonText, writeJson } from '../../wire/write-json.js';
import { OPERATOR_GET, ok, type Route, responseFor, route } from '../route.js';

/** How an operator sees and decides the actions that wait. */
export const APPROVAL_ROUTES = [
  route({
    ...OPERATOR_GET,
    name: 'listPending',
    summary: 'List the actions that wait for a human',
    path: '/operator/pending',
    input: PendingQuerySchema,
    output: PendingListSchema,
    statuses: { 200: 'Oldest first. A page ends at 4 MiB, so follow `next`.' },
    async handle({ input: { limit, after } }, { engine }) {
      const page = await engine.call('pendingPage', { limit: limit ? Number(limit) : undefined, after });
      return ok(writeJson({ ...page, pending: page.pending.map(withExactArgs) }));
    },
  }),

  route({
    ...OPERATOR_GET,
    name: 'showAction',
    summary: 'See one action',
    path: '/operator/actions/:id',
    output: Type.Object({ ...AnswerSchema.properties, approval: Type.Optional(PendingApprovalSchema) }),
    statuses: { 200: 'The action, with its `approval` while it waits for a human.' },
    async handle({ id }, { engine }) {
      const [approval] = await engine.call('pending', { actionId: id });
      const answer = await engine.call('poll', { actionId: id });
      const isShown = approval !== undefined && approval.revision === answer.revision;
      return ok(writeJson({ ...answer, approval: isShown ? withExactArgs(approval) : undefined }));
    },
  }),

  decisionRoute('approve', 'Approve a pending action'),

  decisionRoute('deny', 'Deny a pending action'),
];

/** Passes the arguments on as text. Parsing a full page of them would hold up every agent. */
function withExactArgs(approval: PendingApproval<string>): PendingApproval<JsonText> {
  return { ...approval, args: new JsonText(approval.args) };
}

function decisionRoute(name: 'approve' | 'deny', summary: string): Route {
  return route({
    name,
    summary,
    method: 'POST',
    path: `/operator/actions/:id/${name}`,
    access: 'operator',
    input: DecisionRequestSchema,
    isBodyOptional: true,
    output: AnswerSchema,
    statuses: {
      200: 'The decision counts.',
      409: 'It does not count. The answer is the action as it stands.',
    },
    async handle({ identity, id, input: { note, revision } }, { engine }) {
      return responseFor(await engine.call(name, { actionId: id, operator: identity.name, note, revision }));
    },
  });
}
