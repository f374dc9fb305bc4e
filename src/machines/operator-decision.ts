import type { Policy } from '../policy/policy.js';
import { SallyportError } from '../wire/errors.js';
import { quoted } from '../wire/visible.js';
import type { Action } from './actions.js';
import { answerFor, type Reply } from './replies.js';

export interface OperatorDecision {
  actionId: string;
  /** Who decides. The entrance has checked that it is really they. */
  operator: string;
  note?: string;
  /** The showing that they saw. */
  revision?: number;
}

export function demandOperator({ operators }: Policy, name: string): void {
  if (!operators.includes(name))
    throw new SallyportError('forbidden', `${quoted(name)} is not an operator in the config`);
}

/** Why a human's decision comes too late, if it does. */
export function refuseDecision({ state, context }: Action, revision: number): string | undefined {
  if (state !== 'pending') return `the action is already ${state}: ${context.ruling.reason}`;
  if (revision !== context.revision) {
    return `revision ${revision} is out of date: look at revision ${context.revision} and decide on that`;
  }
  return undefined;
}

/** The decision did not count. An operator is shown the action as it truly stands. */
export function unmoved(action: Action, reason?: string): Reply {
  const answer = answerFor(action);
  return { answer: { ...answer, reason: reason ?? answer.reason }, refused: true };
}
