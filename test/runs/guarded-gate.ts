import { fakeAgent } from '../harness/agent.js';
import { type GateOptions, type GateSetup, startGate } from '../harness/gate.js';

export const TOOLS = `
  - name: read_vault
  - name: read_page
  - name: upload
  - name: pay
`;
export const SECRET = 'fake-7q2m9x4k1z';
export const TAINT = '{kind: taint, tools: [upload], sources: [read_vault]}';
export const SEQUENCE = '{kind: sequence, tools: [upload], after: [read_vault]}';

/** A gate with these keys under `tool_gate`, and an agent in `run-1`. */
export async function guardedGate(toolGate: string, setup?: GateSetup, options?: GateOptions) {
  const gate = await startGate({ tools: TOOLS, toolGate, ...setup }, options);
  return { gate, agent: fakeAgent(gate) };
}
