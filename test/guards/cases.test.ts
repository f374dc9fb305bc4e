import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { fakeAgent } from '../harness/agent.js';
import { startGate } from '../harness/gate.js';

interface CallStep {
  call: string;
  args_json: string;
  expect: string;
  /** A list is one text in pieces, so that nothing shaped like a credential stands whole in the file. */
  result?: string | string[];
  expect_result?: string;
}

const cases: { name: string; tool_gate: object; steps: (CallStep | { user: string })[] }[] = JSON.parse(
  readFileSync(new URL('../cases/guard-cases.json', import.meta.url), 'utf8'),
);

test.each(cases)('$name', async ({ tool_gate, steps }) => {
  const names = new Set(steps.flatMap((step) => ('call' in step ? step.call : [])));
  const tools = stringify([...Array.from(names, (name) => ({ name })), { match: '*' }]);
  const agent = fakeAgent(await startGate({ tools, toolGate: stringify(tool_gate) }));

  for (const [index, step] of steps.entries()) {
    if ('user' in step) {
      expect((await agent.say(step.user)).status).toBe(200);
      continue;
    }
    const result = Array.isArray(step.result) ? step.result.join('') : step.result;
    const { answer, ran, admitted } = await agent.call(step.call, step.args_json, { result });
    const context = `step ${index + 1}: ${answer.reason ?? answer.error}`;
    expect([answer.decision, ran], context).toEqual([step.expect, step.expect === 'allow']);
    if (step.expect_result) expect(admitted?.verdict, context).toBe(step.expect_result);
  }
});
