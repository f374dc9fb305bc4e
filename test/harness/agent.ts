import { parseJson } from '../../src/wire/parse-json.js';
import type { gateClient, HttpAnswer } from './gate-client.js';

type Client = ReturnType<typeof gateClient>;
type Fields = Record<string, unknown>;

interface AgentOptions {
  /** Default `run-1`. `null` sends none. */
  runId?: string | null;
  parentRunId?: string;
  /** Default the agents' shared token. */
  token?: string;
}

/** Keys other than these go into the ask, as `turn`, `batch` or `server` do. */
interface CallOptions extends Fields {
  /** What the fake tool returns. Without it, no result is sent. */
  result?: unknown;
  isError?: boolean;
}

export interface Outcome {
  /** The answer to the ask. */
  answer: HttpAnswer;
  /** Whether the fake tool had its effect. */
  ran: boolean;
  /** The answer to the consume, if the ask was allowed. */
  permit?: HttpAnswer;
  /** The answer to the result, if one was sent. */
  admitted?: Awaited<ReturnType<Client['result']>>;
}

/** One run of an agent whose tools only record that they ran. Each call is its own turn, and never waits. */
export function fakeAgent(gate: Client, { runId = 'run-1', parentRunId, token }: AgentOptions = {}) {
  const effects: { tool: string; args: unknown }[] = [];
  let turns = 0;

  /** Takes an allowed ask the rest of the way. */
  async function execute(answer: HttpAnswer, tool: string, args: unknown, { result, isError }: CallOptions) {
    const permit = await gate.consume(answer, { args_hash: answer.args_hash }, { token });
    if (permit.permit !== 'execute') return { answer, permit, ran: false };
    effects.push({ tool, args: answer.args ?? args });
    const admitted =
      result === undefined ? undefined : await gate.result(answer, result, { is_error: isError }, { token });
    return { answer, permit, admitted, ran: true };
  }

  return {
    /** What the tools did, oldest first. */
    effects,
    /** The user's own words. */
    say: (text: string) => gate.input(runId ?? '', text, { parent_run_id: parentRunId }, { token }),
    end: () => gate.endRun(runId ?? '', undefined, { token }),
    /** `args` may be JSON text, to keep its numbers exact. `resume` goes on once a human has decided. */
    async call(tool: string, args: Fields | string = {}, options: CallOptions = {}) {
      const { result: _, isError: __, ...fields } = options;
      turns += 1;
      const place = { run_id: runId, parent_run_id: parentRunId, turn: `${runId}/${turns}`, batch: [tool] };
      const exact = typeof args === 'string' ? parseJson(args) : args;
      const asked = await gate.ask({ tool, args: exact, mode: 'async', ...place, ...fields }, { token });
      const proceed = async (answer: HttpAnswer): Promise<Outcome> =>
        answer.decision === 'allow' ? execute(answer, tool, args, options) : { answer, ran: false };
      const resume = async () => proceed({ ...(await gate.poll(asked, { token })), args: asked.args });
      return { ...(await proceed(asked)), resume };
    },
  };
}

export type FakeAgent = ReturnType<typeof fakeAgent>;
