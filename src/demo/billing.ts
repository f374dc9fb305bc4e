import { print } from '../cli/print.js';
import type { Answer } from '../wire/answer.js';
import type { TemporaryGate } from './stage.js';

const SPEAKER_WIDTH = 10;

interface BillingAgent {
  ask(tool: string, args: Record<string, string | number>): Promise<Answer>;
  /** Runs the tool if, and only if, the gate releases the permit. */
  run(asked: Answer): Promise<void>;
  /** The gate's answer once a human has decided. */
  collect(asked: Answer): Promise<Answer>;
  executions(): number;
}

export function say(speaker: 'agent' | 'gate' | 'human' | 'tool', words: string): void {
  print(`   ${speaker.padEnd(SPEAKER_WIDTH)}${words}`);
}

/** An agent that speaks the gate's HTTP protocol, and narrates both sides. */
export function billingAgent({ url, agentToken }: TemporaryGate): BillingAgent {
  let executions = 0;

  async function send(path: string, body?: object): Promise<Answer> {
    const response = await fetch(`${url}/gate/tool-call${path}`, {
      method: body ? 'POST' : 'GET',
      headers: { authorization: `Bearer ${agentToken}`, ...(body && { 'content-type': 'application/json' }) },
      body: body && JSON.stringify(body),
    });
    const answer = (await response.json()) as Answer;
    say('gate', `${(answer.permit ?? answer.decision).toUpperCase()}: ${answer.reason}`);
    return answer;
  }

  return {
    ask(tool, args) {
      say('agent', `asks for ${tool} ${JSON.stringify(args)}`);
      return send('', { agent: 'billing', tool, args, mode: 'async' });
    },
    async run({ action_id, binding_hash }) {
      say('agent', 'consumes the permit');
      const { permit } = await send(`/${action_id}/consume`, { binding_hash });
      if (permit !== 'execute') return;
      executions += 1;
      say('tool', 'runs');
    },
    collect: ({ action_id }) => send(`/${action_id}`),
    executions: () => executions,
  };
}
