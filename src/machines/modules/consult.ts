import type { Objection } from '../../guards/guard.js';
import type { Call } from '../../policy/decision.js';
import { addTime, type Guard, type GuardSet } from '../../policy/guards/guard-set.js';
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

/** Asks each module in turn. A change of the arguments starts all over, so every module judges the final ones. */
export async function consult(panel: Panel, asked: Call, restarts = 0): Promise<Call> {
  let call = applyRewrites(panel.guards, asked);
  const objections = new Map<string, Objection | 'failed' | undefined>();
  for (const adviser of panel.advisers) {
    const { guard } = adviser;
    let answer = await hear(adviser, panel, call);
    if (answer.verdict === 'mutate') {
      const mutated = mutate(guard, call, parseJson(answer.args) as JsonObject);
      if (mutated.args === call.args) call = mutated;
      else if (restarts === MOST_RESTARTS) answer = UNSETTLED;
      else return consult(panel, { ...mutated, isRewritten: false }, restarts + 1);
    }
    if (answer.verdict === 'failed') panel.onFailure(`${guard.rule} ${answer.cause}`, answer.detail);
    objections.set(guard.id, objectionOf(answer));
  }
  return { ...call, objections };
}

async function hear({ guard, pool }: Adviser, { ruleKey, nowMs }: Panel, call: Call): Promise<ModuleAnswer> {
  const { tool, cwd, caller, batch } = call;
  const { spentMs = 0, ...answer } = await pool.ask(ruleKey, {
    tool,
    args: canonicalJson(call.args),
    cwd,
    caller,
    batch,
    now: new Date(nowMs),
  });
  // The call itself is counted when its reading is weighed.
  addTime(guard, spentMs);
  return answer;
}

function objectionOf(answer: ModuleAnswer): Objection | 'failed' | undefined {
  if (answer.verdict === 'allow' || answer.verdict === 'mutate') return undefined;
  if (answer.verdict !== 'block' && answer.verdict !== 'ask') return 'failed';
  const reason = STORED_REASONS[answer.verdict];
  return { reason, liveReason: answer.reason || reason, asksHuman: answer.verdict === 'ask' };
}
