import { AnswerSchema } from '../../wire/answer.js';
import { claimsOf } from '../../wire/execution-grant.js';
import { CompleteRequestSchema, ConsumeRequestSchema, RevokeRequestSchema } from '../../wire/requests.js';
import { responseFor, route } from '../route.js';

const PERMIT_ROUTE = { method: 'POST', access: 'agent', stage: 'permitted', output: AnswerSchema } as const;

export const consume = route({
  ...PERMIT_ROUTE,
  name: 'consume',
  summary: 'Spend a permit, just before the tool runs',
  path: '/gate/tool-call/:id/consume',
  input: ConsumeRequestSchema,
  statuses: { 200: 'The one answer with `permit: execute`.', 409: 'No permit. The tool must not run.' },
  async handle({ identity: { caller }, id, input }, { engine, grantSigner }) {
    const claim = {
      bindingHash: input.binding_hash ?? '',
      precondition: input.precondition,
      argsHash: input.args_hash,
    };
    const reply = await engine.call('consume', { actionId: id, caller, ...claim });
    if (!reply.released) return responseFor(reply);
    const { binding, consumedAtMs } = reply.released;
    reply.answer.execution_grant = await grantSigner.sign(claimsOf(binding, consumedAtMs));
    return responseFor(reply);
  },
});

export const revoke = route({
  ...PERMIT_ROUTE,
  name: 'revoke',
  summary: 'Give up an open approval or an unspent permit',
  path: '/gate/tool-call/:id/revoke',
  input: RevokeRequestSchema,
  statuses: {
    200: 'Revoked, now or before.',
    409: 'The action has ended another way, or the binding is wrong.',
  },
  async handle({ identity: { caller }, id, input }, { engine }) {
    return responseFor(
      await engine.call('revoke', { actionId: id, caller, bindingHash: input.binding_hash }),
    );
  },
});

export const complete = route({
  ...PERMIT_ROUTE,
  name: 'complete',
  summary: 'Report what the execution led to',
  path: '/gate/tool-call/:id/complete',
  input: CompleteRequestSchema,
  statuses: {
    200: 'Recorded, now or before.',
    409: 'The permit is not consumed, the binding is wrong, or another outcome is recorded.',
  },
  async handle({ identity: { caller }, id, input }, { engine }) {
    const report = { bindingHash: input.binding_hash, status: input.status, resultHash: input.result_hash };
    return responseFor(await engine.call('complete', { actionId: id, caller, ...report }));
  },
});
