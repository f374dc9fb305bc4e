import { AnswerSchema } from '../../wire/answer.js';
import { parseDurationMs } from '../../wire/duration.js';
import { LIMITS } from '../../wire/limits.js';
import { PollQuerySchema } from '../../wire/requests.js';
import { route } from '../route.js';

export const poll = route({
  name: 'poll',
  summary: 'See how an action stands, or wait for its decision',
  method: 'GET',
  path: '/gate/tool-call/:id',
  access: 'agent',
  stage: 'waiting',
  input: PollQuerySchema,
  output: AnswerSchema,
  statuses: { 200: 'The action, pending or not.' },
  async handle({ identity: { caller }, id, input, socket, park }, { engine, waiters }) {
    const address = { actionId: id, caller };
    const waitMs = Math.min(parseDurationMs(input.wait ?? '0') ?? 0, LIMITS.longPollMs);
    const answer = await engine.call('poll', address);
    if (answer.state !== 'pending' || waitMs === 0) return { status: 200, body: answer };
    return { status: 200, body: await waiters.hold(answer, { kind: 'poll', address, socket, waitMs, park }) };
  },
});
