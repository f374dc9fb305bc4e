import type { Call } from '../../policy/decision.js';
import { applyRewrites } from '../../policy/guards/rewrite.js';
import { SallyportError } from '../../wire/errors.js';
import type { RuleList, Trial } from '../../wire/inspection/playground.js';
import { quoted } from '../../wire/visible.js';
import { contextOf } from '../actions.js';
import type { Supervisor } from '../supervisor.js';
import type { Turn } from '../turn.js';
import { decideNew, withArgsOf } from './ask.js';
import type { Ask } from './binding.js';
import { callOf, type Judgement, prepareJudge } from './judge.js';
import { whyOf, whyOfJudgement } from './why.js';

/** Makes a real ask under an unused id, and takes all of it back, so a trial cannot differ from the gate. */
export async function tryCall(supervisor: Supervisor, asked: Ask): Promise<Trial> {
  const { policy } = supervisor;
  if (asked.caller !== undefined && !policy.callers.includes(asked.caller))
    throw new SallyportError('bad_input', `no caller is named ${quoted(asked.caller)}`);
  const proposed = callOf(asked, asked.args);
  const call = (await supervisor.modules?.consult(proposed)) ?? applyRewrites(policy.guards, proposed);
  const decide = prepareTrial(supervisor, withArgsOf(call, asked), call);
  const trial = await supervisor.rehearse((turn) => (turn.policy === policy ? decide(turn) : undefined));
  return trial ?? tryCall(supervisor, asked);
}

export async function listRules({ policy }: Supervisor): Promise<RuleList> {
  return {
    tools: policy.rules.map(({ config: { name, match }, risk, args }) => ({
      name,
      match,
      risk,
      args: args.map(({ key }) => key),
    })),
    callers: policy.callers,
  };
}

function prepareTrial({ policy }: Supervisor, request: Ask, call: Call): (turn: Turn) => Trial {
  const judge = prepareJudge(policy, call, request.turn);
  return (turn) => {
    let judgement: Judgement | undefined;
    const { answer } = decideNew(turn, request, (...circumstances) => {
      judgement = judge(...circumstances);
      return judgement;
    });
    // A call that would join an open prompt has no action of its own.
    const action = turn.transaction.action(request.actionId);
    const decision = action && contextOf(action)?.decision;
    const isOpen = answer.decision === 'pending';
    return {
      decision: answer.decision === 'pending' ? 'ask' : answer.decision,
      decided_by: decision?.decidedBy ?? 'policy',
      rule: decision?.rule,
      reason: isOpen && judgement ? judgement.liveReason : answer.reason,
      why: action ? whyOf(action) : whyOfJudgement(judgement?.checks ?? []),
      findings: judgement?.findings ?? [],
      caps: judgement?.caps ?? [],
      rewritten_args: request.askedHash && request.args,
    };
  };
}
