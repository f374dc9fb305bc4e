import { AnswerSchema } from '../../wire/answer.js';
import { DecisionRequestSchema } from '../../wire/requests.js';
import { type Route, responseFor, route } from '../route.js';

export const approve = decisionRoute('approve', 'Approve a pending action');
export const deny = decisionRoute('deny', 'Deny a pending action');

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
