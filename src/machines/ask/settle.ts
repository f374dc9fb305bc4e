/** Carries a verdict out: what policy left to a human meets the grants and the repeat guard first. */

import type { CheckResult, Decision } from '../../wire/action.js';
import { type Action, saveAlias, step } from '../actions.js';
import { type ActionResponse, accepted } from '../answers.js';
import { useGrant } from '../approvals/grants.js';
import { prompt, refusePrompt } from '../approvals/prompts.js';
import type { Refusal } from '../refusals.js';
import type { Turn } from '../turn.js';
import type { Ask } from './binding.js';
import { decisionOf, type Judgement } from './judge.js';
import {
  countPrompt,
  isRepeatedDenial,
  openTwin,
  rememberedApproval,
  rememberedDenial,
  runsAfterJoining,
} from './repeat-guard.js';
import { wait } from './retry.js';

export function settle(turn: Turn, action: Action, request: Ask, judgement: Judgement): ActionResponse {
  const { decidedBy, rule, reason, liveReason, charges, checks } = judgement;
  if (judgement.decision === 'ask') return escalate(turn, action, request, judgement);
  const decision = decisionOf(judgement);
  if (judgement.decision === 'allow') {
    step(turn, action, { type: 'allow', decision, charges }, checks);
    return accepted(action);
  }
  if (decidedBy === 'policy' && rule && isRepeatedDenial(turn, action.binding, rule)) {
    const lead = 'an identical call was denied inside repeat_window:';
    refuse(
      turn,
      action,
      { ...decision, decidedBy: 'repeat-guard', rule: 'repeat_window', reason: `${lead} ${reason}` },
      checks,
    );
    return accepted(action, { reason: `${lead} ${liveReason}` });
  }
  step(turn, action, { type: 'deny', decision }, checks);
  return accepted(action, { reason: liveReason });
}

/** Denies on a ground of the gate's own, after the checks that came `before`. */
export function refuse(
  turn: Turn,
  action: Action,
  why: Refusal | Decision,
  before: CheckResult[] = [],
): ActionResponse {
  const decision: Decision = { decidedBy: 'policy', ...why };
  step(turn, action, { type: 'deny', decision }, [...before, checkFor(decision, 'deny')]);
  return accepted(action);
}

function escalate(turn: Turn, action: Action, request: Ask, judgement: Judgement): ActionResponse {
  const { binding, askedAtMs } = action;
  const { grounds, charges, checks } = judgement;
  const { findings } = decisionOf(judgement);
  const allow = (decision: Decision): ActionResponse => {
    step(turn, action, { type: 'allow', decision: { ...decision, findings }, charges }, [
      ...checks,
      checkFor(decision, 'pass'),
    ]);
    return accepted(action);
  };

  const isRoutine = grounds.every((ground) => ground === 'approval');
  const granted = isRoutine && useGrant(turn, binding);
  if (granted) return allow(granted);

  const twin = openTwin(turn, binding, request);
  if (twin) {
    saveAlias(turn.transaction, { binding, askedAtMs, joinedId: twin.binding.actionId });
    twin.joinedRuns = runsAfterJoining(twin, binding);
    return wait(turn, twin);
  }
  const denied = rememberedDenial(turn, binding);
  if (denied) return refuse(turn, action, { ...denied, findings }, checks);

  const approved = isRoutine && rememberedApproval(turn, binding);
  if (approved) return allow(approved);

  const refusal = refusePrompt(turn, request.args) ?? countPrompt(turn, binding);
  if (refusal) return refuse(turn, action, { ...refusal, findings }, checks);
  action.waiters = 1;
  prompt(turn, action, request.args, judgement);
  return accepted(action, { reason: `waiting for a human: ${judgement.liveReason}` });
}

function checkFor({ rule = 'policy', reason }: Decision, result: CheckResult['result']): CheckResult {
  return { name: rule, result, detail: reason };
}
