import type { Opinion } from '../../guards/guard.js';
import type { Call } from '../../policy/decision.js';
import type { Guard, GuardSet } from '../../policy/guards/guard-set.js';
import { applyRewrites, mutate } from '../../policy/guards/rewrite.js';
import type { JsonObject } from '../../wire/json.js';
import { parseJson } from '../../wire/parse-json.js';
import { canonicalJson } from '../../wire/write-json.js';
import { failure, type ModuleAnswer } from './messages.js';
import type { ModulePool } from './pool.js';

export interface Adviser {
  guard: Guard;
  pool: ModulePool;
}

/** `message` holds no argument value, and `detail` may. */
export type FailureListener = (message: string, detail?: string) => void;

interface Panel {
  guards: GuardSet;
  advisers: Adviser[];
  ruleKey: string;
  nowMs: number;
  onFailure: FailureListener;
}

const MOST_RESTARTS = 8;
const UNSETTLED = failure(`still changed the arguments after ${MOST_RESTARTS} restarts`);
const STORED_REASONS = { block: 'the module blocked the call', ask: 'the module asks for a human' };

/** Asks each module in turn. A change of the arguments starts all over, so every opinion is of the final ones. */
export async function consult(panel: Panel, asked: Call, restarts = 0): Promise<Call> {
  let call = applyRewrites(panel.guards, asked);
  const opinions = new Map<string, Opinion | 'failed'>();
  for (const adviser of panel.advisers) {
    const { guard } = adviser;
    let reply = await hear(adviser, panel, call);
    if (reply.verdict === 'mutate') {
      const mutated = mutate(guard, call, parseJson(reply.args) as JsonObject);
      if (mutated.args === call.args) call = mutated;
      else if (restarts === MOST_RESTARTS) reply = UNSETTLED;
      else return consult(panel, { ...mutated, isRewritten: false }, restarts + 1);
    }
    if (reply.verdict === 'failed') panel.onFailure(`${guard.rule} ${reply.cause}`, reply.detail);
    opinions.set(guard.id, opinionOf(reply));
  }
  return { ...call, opinions };
}

async function hear(
  { guard: { timing }, pool }: Adviser,
  { ruleKey, nowMs }: Panel,
  call: Call,
): Promise<ModuleAnswer> {
  const { tool, cwd, caller, batch } = call;
  const { spentMs = 0, ...reply } = await pool.ask(ruleKey, {
    tool,
    args: canonicalJson(call.args),
    cwd,
    caller,
    batch,
    now: new Date(nowMs),
  });
  // The call itself is counted when the pipeline weighs the opinion.
  timing.totalMs += spentMs;
  timing.longestMs = Math.max(timing.longestMs, spentMs);
  return reply;
}

function opinionOf(reply: ModuleAnswer): Opinion | 'failed' {
  if (reply.verdict === 'allow' || reply.verdict === 'mutate') return {};
  if (reply.verdict !== 'block' && reply.verdict !== 'ask') return 'failed';
  const reason = STORED_REASONS[reply.verdict];
  return { objection: { reason, liveReason: reply.reason || reason, asksHuman: reply.verdict === 'ask' } };
}
