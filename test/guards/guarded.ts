import { compileGuards } from '../../src/policy/guards/guard-set.js';
import { admitResult, readResult } from '../../src/policy/guards/results.js';
import { parseJson } from '../../src/wire/parse-json.js';
import { fakeAgent } from '../harness/agent.js';
import { startGate } from '../harness/gate.js';
import { configFrom } from '../policy/config-from.js';

/** A gate whose rules allow every tool, so that only these guards can stop one. */
export async function guardedBy(...guards: string[]) {
  const gate = await startGate({ tools: '- match: "*"', toolGate: `guards: [${guards.join(', ')}]` });
  const agent = fakeAgent(gate);
  const runs = async (...call: Parameters<typeof agent.call>) => (await agent.call(...call)).ran;
  return { gate, agent, runs };
}

export const guardsOf = (toolGate) =>
  compileGuards(
    configFrom(JSON.stringify({ tool_gate: { tools: [{ match: '*' }], ...toolGate } })).tool_gate,
  );

/** Puts the results of one run through these result guards, with no gate, and gives what the model sees. */
export function resultsGuardedBy(...list) {
  const guards = guardsOf({ result_guards: list });
  const memory = new Map();
  return (value, tool = 'read') => {
    const content = parseJson(JSON.stringify(value));
    const reading = readResult(guards, { actionId: 'a', tool, content, isError: false });
    const admission = admitResult(guards, reading, () => memory);
    return {
      ...admission,
      content: admission.content === undefined ? content : parseJson(admission.content),
    };
  };
}
