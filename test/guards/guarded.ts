import { fakeAgent } from '../harness/agent.js';
import { startGate } from '../harness/gate.js';

/** A gate whose rules allow every tool, so that only these guards can stop one. */
export async function guardedBy(...guards: string[]) {
  const gate = await startGate({ tools: '- match: "*"', toolGate: `guards: [${guards.join(', ')}]` });
  const agent = fakeAgent(gate);
  const runs = async (...call: Parameters<typeof agent.call>) => (await agent.call(...call)).ran;
  return { gate, agent, runs };
}
