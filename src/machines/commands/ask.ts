import { SallyportError } from '../../wire/errors.js';
import { type Action, findAction, newAction, save, step } from '../actions.js';
import { type Ask, bind, differences } from '../binding.js';
import { type Judgement, prepareJudge } from '../judge.js';
import { prompt, refusePrompt } from '../prompt.js';
import type { Refusal } from '../refusals.js';
import { accepted, type Reply } from '../replies.js';
import type { Supervisor } from '../supervisor.js';
import type { Turn } from '../turn.js';

/** Decides a new action, or tells a retry how its action stands. */
export function ask(supervisor: Supervisor, request: Ask): Promise<Reply> {
  const { policy } = supervisor;
  const judge = prepareJudge(policy, request, request.args);
  return supervisor.run(request.tool, (turn) => {
    const known = findAction(turn, request.actionId);
    if (known) return retry(turn, known, request);

    const { nowMs } = turn.transaction;
    const action = newAction(bind(policy, request, nowMs), nowMs);
    if (action.binding.expiresAtMs <= nowMs) {
      throw new SallyportError('bad_input', '`expires_at` must be at least a whole second in the future');
    }
    if (request.tool === '') return deny(turn, action, { rule: 'not listed', reason: 'no tool named' });
    return settle(turn, action, request.args, judge(turn));
  });
}

function settle(turn: Turn, action: Action, args: string, judgement: Judgement): Reply {
  const { decision, decidedBy, rule, reason, charges, checks } = judgement;
  const ruling = { decidedBy, rule, reason };
  if (decision === 'deny') {
    step(turn, action, { type: 'deny', ruling }, checks);
    return accepted(action, { reason: judgement.liveReason });
  }
  if (decision === 'allow') {
    step(turn, action, { type: 'allow', ruling, charges }, checks);
    return accepted(action);
  }
  const refusal = refusePrompt(turn, args);
  if (refusal) return deny(turn, action, refusal, checks);
  action.waiters = 1;
  prompt(turn, action, args, judgement);
  return accepted(action, { reason: `waiting for a human: ${judgement.liveReason}` });
}

function deny(turn: Turn, action: Action, refusal: Refusal, passed: Judgement['checks'] = []): Reply {
  const check = { name: refusal.rule ?? 'policy', result: 'deny' } as const;
  step(turn, action, { type: 'deny', ruling: { decidedBy: 'policy', ...refusal } }, [...passed, check]);
  return accepted(action);
}

function retry(turn: Turn, known: Action, request: Ask): Reply {
  const expiresAtMs = request.expiresAtMs ?? known.binding.expiresAtMs;
  const changed = differences(known.binding, bind(turn.policy, { ...request, expiresAtMs }, known.askedAtMs));
  if (changed.length > 0) return conflict(request, changed, known);
  if (known.state === 'pending') {
    known.waiters += 1;
    save(turn, known);
  }
  return accepted(known);
}

/** It says nothing of the first action's binding, with which the changed call could consume that permit. */
function conflict({ actionId, argsHash }: Ask, changed: string[], known: Action): Reply {
  const isSameCall = changed.every((fact) => fact === 'policy' || fact === 'expires_at');
  const advice =
    isSameCall && known.state === 'consumed'
      ? 'its permit is already consumed, so a new action_id would run the call a second time'
      : 'use a new action_id';
  const reason = `this action_id is bound to another call (changed: ${changed.join(', ')}); ${advice}`;
  return {
    answer: {
      action_id: actionId,
      decision: 'deny',
      state: 'denied',
      reason,
      args_hash: argsHash,
      rule: 'action_id',
    },
    refused: true,
  };
}
