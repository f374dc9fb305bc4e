import { randomUUID } from 'node:crypto';
import type { Static } from '@sinclair/typebox';
import type { Ask } from '../../machines/binding.js';
import { AnswerSchema } from '../../wire/answer.js';
import { parseDurationMs } from '../../wire/duration.js';
import { SallyportError } from '../../wire/errors.js';
import { hashJson, sha256 } from '../../wire/hash.js';
import { AskRequestSchema } from '../../wire/requests.js';
import { parseTimeMs } from '../../wire/time.js';
import { quoted } from '../../wire/visible.js';
import { canonicalJson } from '../../wire/write-json.js';
import { responseFor, route } from '../route.js';

export const ask = route({
  name: 'ask',
  summary: 'Ask whether a tool call may run',
  method: 'POST',
  path: '/gate/tool-call',
  access: 'agent',
  input: AskRequestSchema,
  maxBodyBytes: (settings) => settings.maxBodyBytes,
  output: AnswerSchema,
  statuses: {
    200: 'Decided: allowed or denied.',
    202: 'A human has yet to decide.',
    409: 'The `action_id` is bound to another call.',
  },
  async handle({ identity: { caller }, input, socket }, { engine, waiters, isDraining }) {
    if (isDraining) throw new SallyportError('unavailable', 'the gate is shutting down');
    const request = askOf(input, caller);
    const reply = await engine.call('ask', request);
    if (reply.refused || reply.answer.state !== 'pending') return responseFor(reply);
    if (input.mode === 'async') return { status: 202, body: reply.answer };

    const waitMs = parseDurationMs(input.wait ?? '0') || undefined;
    const address = { actionId: request.actionId, caller };
    const answer = await waiters.hold(reply.answer, {
      kind: waitMs ? 'bounded' : 'sync',
      address,
      socket,
      waitMs,
    });
    return { status: answer.state === 'pending' ? 202 : 200, body: answer };
  },
});

function askOf(input: Static<typeof AskRequestSchema>, caller: string | undefined): Ask {
  const args = canonicalJson(input.args ?? null);
  return {
    actionId: input.action_id?.trim() || newActionId(),
    tool: input.tool ?? '',
    args,
    argsHash: sha256(args),
    agent: agentOf(input.agent, caller),
    caller,
    runId: input.run_id ?? '',
    precondition: input.precondition,
    cwd: input.cwd,
    server: input.server,
    definitionHash: input.definition?.size ? hashJson(input.definition) : undefined,
    expiresAtMs: input.expires_at === undefined ? undefined : parseTimeMs(input.expires_at),
  };
}

function agentOf(named: string | undefined, caller: string | undefined): string {
  if (caller === undefined || named === undefined || named === caller) return caller ?? named ?? '';
  throw new SallyportError('forbidden', `this token asks as agent ${quoted(caller)}, not ${quoted(named)}`);
}

/** The time, so that new ids land together in the store's index, and then 80 random bits. */
function newActionId(): string {
  const uuid = randomUUID();
  return `tc_${Date.now().toString(16).padStart(12, '0')}${uuid.slice(0, 8)}${uuid.slice(-12)}`;
}
