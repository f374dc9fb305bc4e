import { LARGE } from '../../machines/scans/pool.js';
import { type ResultAnswer, ResultAnswerSchema } from '../../wire/answer.js';
import { SallyportError } from '../../wire/errors.js';
import { LIMITS } from '../../wire/limits.js';
import { ResultRequestSchema } from '../../wire/requests.js';
import { JsonText, writeJson } from '../../wire/write-json.js';
import { readResultBody } from '../result-body.js';
import { route } from '../route.js';

export const result = route({
  name: 'admitResult',
  summary: "Have a tool's result judged, before the model sees it",
  method: 'POST',
  path: '/gate/tool-call/:id/result',
  access: 'agent',
  stage: 'permitted',
  input: ResultRequestSchema,
  async read(body, { bodyPool }) {
    const input: ReturnType<typeof readResultBody> =
      body.length < LARGE ? readResultBody(body) : await bodyPool.run(body);
    if (typeof input === 'string') throw new SallyportError('bad_input', input);
    return input;
  },
  maxBodyBytes: () => LIMITS.resultBytes,
  output: ResultAnswerSchema,
  statuses: { 200: 'Give the model `content`, whatever the verdict.' },
  refusals: { 409: 'The permit is not consumed, the binding is wrong, or a result was already accepted.' },
  async handle({ identity: { caller }, id, input }, { engine }) {
    const reported = input.content as string;
    const report = { bindingHash: input.binding_hash, content: reported, isError: input.is_error ?? false };
    const admission = await engine.call('admit', { actionId: id, caller, ...report });
    const { verdict, content = reported, findings, terminates } = admission;
    const answer: ResultAnswer = { verdict, content: new JsonText(content), findings, terminate: terminates };
    return { status: 200, body: writeJson(answer) };
  },
});
