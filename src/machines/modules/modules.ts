import type { Objection } from '../../guards/guard.js';
import type { GuardCost } from '../../guards/module-contract.js';
import { type Call, type ProposedCall, parseCall } from '../../policy/call.js';
import { isModuleConfig, type ModuleConfig } from '../../policy/config/guards.js';
import { addTime, type Guard, type GuardSet } from '../../policy/guards/guard-set.js';
import { applyRewrites, mutate } from '../../policy/guards/rewrite.js';
import type { Policy } from '../../policy/policy.js';
import { SallyportError } from '../../wire/errors.js';
import type { JsonObject } from '../../wire/json.js';
import { parseJson } from '../../wire/parse-json.js';
import { visible } from '../../wire/visible.js';
import { canonicalJson } from '../../wire/write-json.js';
import { type Failure, failure, type ThreadAnswer } from './answers.js';
import { ModulePool } from './pool.js';

/** The running `module` and `probe` guards of one policy. */
export interface Modules {
  /** Returns the call as the modules leave it, with their objections. Returns nothing if no module applies to it. */
  consult(call: ProposedCall): Promise<ProposedCall> | undefined;
  costOf(guard: Guard<unknown>): GuardCost | undefined;
  close(): void;
}

/** A `module` or `probe` guard, with the threads that run its code. */
interface RunningModule {
  guard: Guard;
  pool: ModulePool;
}

/** `message` holds no argument value, and `detail` may. */
type FailureListener = (message: string, detail?: string) => void;

/** What stays the same while the modules are asked about one call. */
interface Round {
  guards: GuardSet;
  running: RunningModule[];
  ruleKey: string;
  nowMs: number;
  onFailure: FailureListener;
}

const MOST_RESTARTS = 8;
const UNSETTLED = failure(`still changed the arguments after ${MOST_RESTARTS} restarts`);
const STORED_REASONS = { block: 'the module blocked the call', ask: 'the module asks for a human' };

/** Loads every module, or none: it throws `bad_setup` with all that is wrong. */
export async function startModules(
  policy: Policy,
  clock: () => Promise<number>,
  onFailure: FailureListener,
): Promise<Modules> {
  const running = policy.guards.calls.flatMap((guard): RunningModule[] =>
    isModuleConfig(guard.config) ? [{ guard, pool: new ModulePool(guard.config) }] : [],
  );
  const close = (): void => {
    for (const { pool } of running) pool.close();
  };

  const costs = new Map<string, GuardCost>();
  const problems: string[] = [];
  for (const { guard, pool } of running) {
    const loaded = await pool.load();
    if (loaded.verdict === 'loaded') costs.set(guard.id, loaded.cost);
    else problems.push(`${guard.rule}: ${describe(pool.config, loaded)}`);
  }
  if (problems.length > 0) {
    close();
    throw new SallyportError('bad_setup', problems.join('\n'));
  }

  return {
    consult(call) {
      const concerned = running.filter(({ guard }) => guard.appliesTo(call.tool));
      const rule = concerned.length > 0 && policy.mayAsk(call.caller, call.tool) && policy.ruleFor(call.tool);
      if (!rule) return undefined;
      const round = { guards: policy.guards, running: concerned, ruleKey: rule.key, onFailure };
      return clock().then(async (nowMs) => {
        const consulted = await consult({ ...round, nowMs }, parseCall(call));
        return { ...consulted, args: canonicalJson(consulted.args) };
      });
    },
    costOf: ({ id }) => costs.get(id),
    close,
  };
}

/** Says why a gate would not start with this module, if it would not. */
export async function problemWithModule(config: ModuleConfig): Promise<string | undefined> {
  const pool = new ModulePool(config);
  const loaded = await pool.load();
  pool.close();
  return loaded.verdict === 'failed' ? describe(config, loaded) : undefined;
}

function describe({ module }: ModuleConfig, { cause, detail }: Failure): string {
  return `${visible(module)} ${cause}${detail ? `: ${detail}` : ''}`;
}

/** Asks each module in turn. A change of the arguments starts all over, so every module judges the final ones. */
async function consult(round: Round, asked: Call, restarts = 0): Promise<Call> {
  let call = applyRewrites(round.guards, asked);
  const objections = new Map<string, Objection | 'failed' | undefined>();
  const now = new Date(round.nowMs);
  for (const { guard, pool } of round.running) {
    const { tool, cwd, caller, batch } = call;
    const args = canonicalJson(call.args);
    let answer = await pool.ask(round.ruleKey, { tool, args, cwd, caller, batch, now });
    // Only the time is added here. The call is counted later, when policy decides it.
    addTime(guard, answer.spentMs ?? 0);
    if (answer.verdict === 'mutate') {
      const mutated = mutate(guard, call, parseJson(answer.args) as JsonObject);
      if (mutated.args === call.args) call = mutated;
      else if (restarts === MOST_RESTARTS) answer = UNSETTLED;
      else return consult(round, { ...mutated, isRewritten: false }, restarts + 1);
    }
    if (answer.verdict === 'failed') round.onFailure(`${guard.rule} ${answer.cause}`, answer.detail);
    objections.set(guard.id, objectionOf(answer));
  }
  return { ...call, objections };
}

function objectionOf(answer: ThreadAnswer): Objection | 'failed' | undefined {
  if (answer.verdict === 'allow' || answer.verdict === 'mutate') return undefined;
  if (answer.verdict !== 'block' && answer.verdict !== 'ask') return 'failed';
  const reason = STORED_REASONS[answer.verdict];
  return { reason, liveReason: answer.reason || reason, asksHuman: answer.verdict === 'ask' };
}
