import type { Objection, Opinion, RunFacts } from '../../guards/guard.js';
import type { Finding } from '../../wire/finding.js';
import type { Call, Facts, PolicyDecision } from '../decision.js';
import { drawOf, useOf } from '../limits/limit.js';
import { budgetProblem } from '../limits/run-budgets.js';
import { passed, type Step } from '../steps.js';
import { type Guard, needsRun, timed } from './guard-set.js';

/** What the guards add to a verdict. */
interface Guarded extends Pick<PolicyDecision, 'findings' | 'caps' | 'draws' | 'terminatedBy' | 'contains'> {
  steps: Step[];
}

type Pending = Opinion | ((run: RunFacts) => Opinion) | undefined;

const NO_RUN: Opinion = { objection: { reason: 'it keeps state for each run, and the ask has no run_id' } };
/** What was thrown may quote an argument, so none of it is kept. */
const FAILED: Opinion = { objection: { reason: 'the guard failed, so the call is denied' } };

/** Lets each guard read the call now, and returns the rest of their work, for the transaction. */
export function prepareGuards(guards: Guard[], call: Call): (facts: Facts) => Guarded {
  const concerned = guards
    .filter((guard) => guard.appliesTo(call.tool) || needsRun(guard, call.tool))
    .map((guard) => ({ guard, pending: attempt(guard, () => firstLook(guard, call), 1) }));

  return ({ runFor, usedOf }) => {
    const guarded: Guarded = {
      steps: [],
      findings: [...(call.mutations ?? [])],
      caps: [],
      draws: [],
      terminatedBy: [],
    };
    for (const { guard, pending } of concerned) {
      const run = pending !== FAILED && needsRun(guard, call.tool) ? runFor?.(guard.id) : null;
      if (run === undefined) weigh(guarded, guard, NO_RUN);
      else if (guard.budgets) weigh(guarded, guard, checkBudgets(guarded, guard, call, usedOf));
      else if (typeof pending !== 'function') weigh(guarded, guard, pending);
      else weigh(guarded, guard, run ? attempt(guard, () => pending(run), 0) : FAILED);
    }
    return guarded;
  };
}

function firstLook(guard: Guard, call: Call): Pending {
  if (!guard.appliesTo(call.tool)) return undefined;
  const given = call.opinions?.get(guard.id);
  if (given) return given === 'failed' ? FAILED : given;
  return guard.isExternal ? FAILED : guard.check.judge?.(call);
}

/** Adds what the call draws to `guarded`, and objects if it does not fit. A guard that only warns still counts. */
function checkBudgets(guarded: Guarded, guard: Guard, call: Call, usedOf: Facts['usedOf']): Opinion {
  const problems: string[] = [];
  for (const limit of guard.budgets?.forTool(call.tool) ?? []) {
    const measure = limit.measure(call);
    if (!measure) continue;
    const use = useOf(limit, measure, usedOf(limit));
    if (guard.enforcement !== 'warn_only') guarded.caps.push(use);
    guarded.draws.push(...drawOf(limit, use));
    const problem = budgetProblem(limit, measure, use);
    if (problem) problems.push(problem);
  }
  return problems.length > 0 ? { objection: { reason: problems.join('; ') } } : {};
}

function attempt<Result>(guard: Guard, work: () => Result, calls: number): Result | Opinion {
  try {
    return timed(guard, work, calls);
  } catch {
    return FAILED;
  }
}

/** A guard that failed blocks under every enforcement, and no human can answer for it or for a missing run. */
function weigh(guarded: Guarded, guard: Guard, opinion: Opinion | undefined): void {
  const { objection } = opinion ?? {};
  const enforced = opinion === FAILED || guard.enforcement !== 'warn_only';
  if (!objection) {
    if (!guard.isConcealed) guarded.steps.push(passed(guard.rule));
    return;
  }

  const asks = (objection.asksHuman || guard.asksHuman) && opinion !== FAILED && opinion !== NO_RUN;
  const { reason } = objection;
  const finding: Finding = {
    stage: 'gate.tool',
    guard: guard.name,
    verdict: asks ? 'ask' : 'block',
    enforced,
    reason,
  };
  guarded.findings.push(guard.isConcealed ? { ...finding, concealed: true } : finding);
  guarded.steps.push(enforced ? hindranceFor(guard, objection, asks) : passed(guard.rule));
  if (!enforced) return;
  if (!asks && guard.enforcement === 'terminate') guarded.terminatedBy.push(guard.rule);
  if (objection.contain) guarded.contains ??= { kind: objection.contain, rule: guard.rule, reason };
}

function hindranceFor({ rule }: Guard, { reason, liveReason = reason }: Objection, asks: boolean): Step {
  const result = asks ? 'ask' : 'deny';
  return {
    name: rule,
    result,
    ground: 'guard',
    reason: `${rule}: ${reason}`,
    liveReason: `${rule}: ${liveReason}`,
  };
}
