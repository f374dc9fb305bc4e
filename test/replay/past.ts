import type { Gate } from '../harness/gate.js';

export const KEEP = 'state: {keep_arguments: 1h}';
/** The command line judges by the real clock what is still kept. */
export const justNow = () => ({ startAtMs: Date.now() });

/** Makes one call, answers its prompt as told, and spends any permit. */
export async function act(gate: Gate, tool: string, args: unknown, human?: 'approve' | 'deny', more = {}) {
  const asked = await gate.ask({ tool, args, mode: 'async', ...more });
  if (human) await gate[human](asked);
  await gate.consume(asked);
  await gate.advance(10);
  return asked;
}
