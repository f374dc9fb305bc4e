import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Ask } from '../../machines/binding.js';
import type { Admitted } from '../../machines/commands/admit.js';
import { type Engine, startEngine } from '../../machines/engine.js';
import type { Config } from '../../policy/config-schema.js';
import { openStore } from '../../store/open-store.js';
import type { Answer } from '../../wire/answer.js';
import { sha256 } from '../../wire/hash.js';
import type { JsonObject } from '../../wire/json.js';
import { parseJson } from '../../wire/parse-json.js';
import { canonicalJson } from '../../wire/write-json.js';
import { type Report, warn } from './report.js';

/** One call of a run, with all that the world does about it. */
export interface ScriptedCall extends Omit<Ask, 'actionId' | 'args' | 'argsHash' | 'askedHash'> {
  args: JsonObject | null;
  /** What a human does if asked. Without it, nobody answers. */
  human?: 'approve' | 'deny';
  /** What the tool gives if it runs, as JSON text. Without it, no result is reported. */
  result?: { content: string; isError: boolean };
}

export interface Played extends Report {
  /** Whether the permit was consumed. */
  executed: boolean;
  result?: Pick<Admitted, 'verdict' | 'findings'> & { content?: unknown };
}

/** The real engine on a store of its own, driven as a harness would drive it. */
export interface ScratchGate {
  /** The user's own words. They also open the run. */
  input(input: { runId: string; caller?: string; text: string; parentRunId?: string }): Promise<void>;
  /** Asks, lets the human decide, consumes the permit and reports the result, as far as the gate allows. */
  play(call: ScriptedCall): Promise<Played>;
}

const OPERATOR = { name: 'scratch', token_env: 'UNUSED' };

/** Runs `use` on an empty store, which is then removed. Time stands still unless `clock` moves it. */
export async function withScratchGate<Result>(
  config: Config,
  use: (gate: ScratchGate) => Promise<Result>,
  clock: () => number = stoppedAt(Date.now()),
): Promise<Result> {
  const folder = mkdtempSync(join(tmpdir(), 'sallyport-scratch-'));
  try {
    const masterKey = randomBytes(32);
    const store = await openStore({ path: join(folder, 'state.db'), masterKey, role: 'server', clock });
    // With no operator, every ask would be denied for want of one.
    const engine = await startEngine({ config: { ...config, operators: [OPERATOR] }, store, masterKey });
    engine.subscribe((event) => event.type === 'fault' && warn(event.message));
    let count = 0;
    return await use({
      input: (input) => engine.call('runInput', input),
      play: (call) => play(engine, `call-${++count}`, call),
    }).finally(engine.close);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

function stoppedAt(nowMs: number): () => number {
  return () => nowMs;
}

async function play(
  engine: Engine,
  ownId: string,
  { human, result, ...call }: ScriptedCall,
): Promise<Played> {
  const args = canonicalJson(call.args);
  const { answer, rewrittenArgs } = await engine.call('ask', {
    ...call,
    actionId: ownId,
    args,
    argsHash: sha256(args),
  });
  const report = { ...reportOfAnswer(call.tool, answer), args: rewrittenArgs && parseJson(rewrittenArgs) };

  const {
    action_id: actionId = ownId,
    binding_hash: bindingHash = '',
    args_hash: argsHash,
    revision,
  } = answer;
  if (human && answer.decision === 'pending')
    await engine.call(human, { actionId, operator: OPERATOR.name, revision });
  const permit = { actionId, caller: call.caller, bindingHash };
  const { released } = await engine.call('consume', { ...permit, argsHash, precondition: call.precondition });
  if (!released || !result) return { ...report, executed: released !== undefined };

  const { verdict, findings, content } = await engine.call('admit', { ...permit, ...result });
  return { ...report, executed: true, result: { verdict, findings, content: content && parseJson(content) } };
}

function reportOfAnswer(tool: string, { decision, rule, reason, findings, terminate }: Answer): Report {
  if (decision !== 'pending') return { tool, decision, rule, reason, findings, terminate };
  const why = reason.replace(/^waiting for a human: /, '');
  return { tool, decision: 'ask', reason: 'a human decides', why, findings };
}
