import type { StoredAction } from '../../store/store.js';
import type { CheckResult, Decision, Transition } from '../../wire/action.js';
import type { Why } from '../../wire/inspection/actions.js';
import { contextOf } from '../actions.js';
import { GATE_CHECKS } from './pipeline.js';

/** A step records one of these only when it denies. */
const HALTS = GATE_CHECKS.filter(({ isAlwaysShown }) => isAlwaysShown).map(({ name }) => name);
/** The events in which somebody other than policy, or time, has the last word. */
const LAST_WORDS = new Set(['approve', 'reject', 'withdraw', 'revoke', 'interrupt', 'expire', 'restore']);

/** The checks of the latest decision of policy, then whatever has been decided since. */
export function whyOf(action: StoredAction): Why {
  const decisionAt = (step: Transition): Decision | undefined =>
    contextOf({ state: step.to, history: [step] })?.decision;
  const judged = action.history.findLast(({ checks }) => checks.length > 0);
  const why = judged ? whyOfChecks(judged.checks, decisionAt(judged)?.rule) : { checks: [] };
  const lastWords = action.history
    .filter(({ event, checks }) => LAST_WORDS.has(event) || (event === 'deny' && checks.length === 0))
    .map((step) => lastWordOf(step, decisionAt(step)));
  if (lastWords.length === 0) return why;
  const checks = [...why.checks, ...lastWords];
  return { checks, decisive: checks.length - 1 };
}

/** `rule` is the one that settled the call. A call that needs a human has none. */
export function whyOfChecks(recorded: CheckResult[], rule?: string): Why {
  const haltedAt = HALTS.indexOf(recorded[0]?.name ?? '');
  const passed = haltedAt < 0 ? HALTS : HALTS.slice(0, haltedAt);
  const checks = [...passed.map((name): CheckResult => ({ name, result: 'pass' })), ...recorded];
  const decisive = [
    checks.findIndex(({ name, result }) => name === rule && result === 'deny'),
    checks.findIndex(({ result }) => result === 'deny'),
    checks.findIndex(({ name }) => name === rule),
    checks.findIndex(({ result }) => result === 'ask'),
  ].find((index) => index >= 0);
  return { checks, decisive };
}

function lastWordOf({ event, to }: Transition, decision: Decision | undefined): CheckResult {
  const result = to === 'allowed' ? 'pass' : 'deny';
  if (decision?.decidedBy !== 'operator')
    return { name: decision?.rule ?? event, result, detail: decision?.reason };
  const words = `${result === 'pass' ? 'approved' : 'denied'} by ${decision.operator}`;
  return { name: 'operator', result, detail: decision.note ? `${words}: ${decision.note}` : words };
}
