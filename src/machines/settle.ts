/** Carries a verdict out: what policy left to a human meets the grants and the repeat guard first. */

import type { Check, Ruling } from '../wire/action.js';
import { type Action, step } from './actions.js';
import { saveAlias } from './aliases.js';
import type { Ask } from './binding.js';
import { useGrant } from './grants.js';
import { type Judgement, rulingOf } from './judge.js';
import { prompt, refusePrompt } from './prompt.js';
import type { Refusal } from './refusals.js';
import {
  countPrompt,
  isRepeatedDenial,
  openTwin,
  rememberedApproval,
  rememberedDenial,
  runsAfterJoining,
} from './repeat-guard.js';
import { accepted, type Reply } from './replies.js';
import { wait } from './retry.js';
import type { Turn } from './turn.js';

export function settle(turn: Turn, action: Action, request: Ask, judgement: Judgement): Reply {
  const { decision, decidedBy, rule, reason, liveReason, charges, checks } = judgement;
  if (decision === 'ask') return escalate(turn, action, request, judgement);
  const ruling = rulingOf(judgement);
  if (decision === 'allow') {
    step(turn, action, { type: 'allow', ruling, charges }, checks);
    return accepted(action);
  }
  if (decidedBy === 'policy' && rule && isRepeatedDenial(turn, action.binding, rule)) {
    const lead = 'an identical call was denied inside repeat_window:';
    refuse(
      turn,
      action,
      { ...ruling, decidedBy: 'repeat-guard', rule: 'repeat_window', reason: `${lead} ${reason}` },
      checks,
    );
    return accepted(action, { reason: `${lead} ${liveReason}` });
  }
  step(turn, action, { type: 'deny', ruling }, checks);
  return accepted(action, { reason: liveReason });
}

/** Denies on a ground of the gate's own, after the checks that came `before`. */
export function refuse(turn: Turn, action: Action, why: Refusal | Ruling, before: Check[] = []): Reply {
  const ruling: Ruling = { decidedBy: 'policy', ...why };
  step(turn, action, { type: 'deny', ruling }, [...before, checkFor(ruling, 'deny')]);
  return accepted(action);
}

function escalate(turn: Turn, action: Action, request: Ask, judgement: Judgement): Reply {
  const { binding, askedAtMs } = action;
  const { grounds, charges, checks } = judgement;
  const { findings } = rulingOf(judgement);
  const allow = (ruling: Ruling): Reply => {
    step(turn, action, { type: 'allow', ruling: { ...ruling, findings }, charges }, [
      ...checks,
      checkFor(ruling, 'pass'),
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

function checkFor({ rule = 'policy', reason }: Ruling, result: Check['result']): Check {
  return { name: rule, result, detail: reason };
}
