import type { Call } from '../../policy/decision.js';
import { applyRewrites } from '../../policy/guards/rewrite.js';
import { setBackOf } from '../../store/clock.js';
import { SallyportError } from '../../wire/errors.js';
import { sha256 } from '../../wire/hash.js';
import { canonicalJson } from '../../wire/write-json.js';
import { type Action, newAction } from '../actions.js';
import type { ActionResponse } from '../answers.js';
import { keepCall } from '../approvals/kept-calls.js';
import { putInContainment, targetsOf } from '../controls/containment.js';
import { haltOf } from '../controls/halts.js';
import type { Refusal } from '../refusals.js';
import { Ledger } from '../runs/ledger.js';
import { placeRun } from '../runs/placement.js';
import type { Supervisor } from '../supervisor.js';
import type { Turn } from '../turn.js';
import { type Ask, bind } from './binding.js';
import { callOf, type Judgement, prepareJudge } from './judge.js';
import { answerRetry } from './retry.js';
import { refuse, settle } from './settle.js';

type Judge = ReturnType<typeof prepareJudge>;

const NO_TOOL: Refusal = { rule: 'not listed', reason: 'no tool named' };

/** Decides a new action, or tells a retry how its action stands. */
export async function ask(supervisor: Supervisor, asked: Ask): Promise<ActionResponse> {
  const { policy } = supervisor;
  const proposed = callOf(asked, asked.args);
  const consulting = supervisor.modules?.consult(proposed);
  const call = consulting ? await consulting : applyRewrites(policy.guards, proposed);
  const request = withArgsOf(call, asked);
  const judge = prepareJudge(policy, call, asked.turn);
  const reply = await supervisor.write((turn) =>
    turn.policy === policy ? (answerRetry(turn, request) ?? decideNew(turn, request, judge)) : undefined,
  );
  // A reload came while this ask was in the queue.
  if (!reply) return ask(supervisor, asked);
  const mayRun =
    request.askedHash && reply.answer.decision !== 'deny' && reply.answer.args_hash === request.argsHash;
  return mayRun ? { ...reply, rewrittenArgs: request.args } : reply;
}

export function withArgsOf(call: Call, asked: Ask): Ask {
  const args = call.mutations ? canonicalJson(call.args) : asked.args;
  return args === asked.args ? asked : { ...asked, args, argsHash: sha256(args), askedHash: asked.argsHash };
}

export function decideNew(turn: Turn, request: Ask, judge: Judge): ActionResponse {
  const { nowMs } = turn.transaction;
  const action = newAction(bind(turn.policy, request, nowMs), nowMs);
  if (action.binding.expiresAtMs <= nowMs) {
    throw new SallyportError('bad_input', '`expires_at` must be at least a whole second in the future');
  }
  action.setBackMs = setBackOf(turn.transaction);
  if (turn.policy.keepArgumentsMs) keepCall(turn, action, { args: request.args, liveReason: '' });

  const misplaced = placeRun(turn, request);
  const ledger = Ledger.of(turn, request);
  const refusal = haltOf(turn, action.binding) ?? misplaced ?? (request.tool === '' ? NO_TOOL : undefined);
  if (refusal) return refuse(turn, action, refusal);

  const judgement = judge(turn, ledger);
  const reply = settle(turn, action, request, judgement);
  if (action.state === 'allowed') judgement.noteAllowed({ byHuman: false });
  contain(turn, action, judgement);
  ledger?.recordAsk(action, judgement);
  ledger?.save();
  return reply;
}

function contain(turn: Turn, { binding }: Action, { contains }: Judgement): void {
  if (!contains) return;
  const targets = targetsOf(turn.transaction, binding);
  // An ask that names no agent, server or caller is at least held by its run.
  const target = targets.find(({ kind }) => kind === contains.kind) ?? targets[0];
  const origin = { caller: binding.caller, runId: binding.runId };
  if (target) putInContainment(turn, { ...target, by: contains.rule, reason: contains.reason, origin });
}
