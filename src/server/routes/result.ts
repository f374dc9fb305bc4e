import { type ResultAnswer, ResultAnswerSchema } from '../../wire/answer.js';
import { LIMITS } from '../../wire/limits.js';
import { ResultRequestSchema } from '../../wire/requests.js';
import { JsonText, writeJson } from '../../wire/write-json.js';
import { route } from '../route.js';

export const result = route({
  name: 'admitResult',
  summary: "Have a tool's result judged, before the model sees it",
  method: 'POST',
  path: '/gate/tool-call/:id/result',
  access: 'agent',
  stage: 'permitted',
  input: ResultRequestSchema,
  textField: 'content',
  maxBodyBytes: () => LIMITS.resultBytes,
  output: ResultAnswerSchema,
  statuses: { 200: 'Give the model `content`, whatever the verdict.' },
  refusals: { 409: 'The permit is not consumed, the binding is wrong, or a result was already accepted.' },
  async handle({ identity: { caller }, id, input }, { engine }) {
    const reported = input.content as string;
    const {
      verdict,
      content = reported,
      findings,
      terminates,
    } = await engine.call('admit', {
      actionId: id,
      caller,
      bindingHash: input.binding_hash,
      content: reported,
      isError: input.is_error ?? false,
    });
    const answer: ResultAnswer = { verdict, content: new JsonText(content), findings, terminate: terminates };
    return { status: 200, body: writeJson(answer) };
  },
});
