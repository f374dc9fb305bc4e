import type { GuardCost } from '../../guards/module-contract.js';
import type { Guard } from '../../policy/guards/guard-set.js';
import type { GuardTiming } from '../../wire/finding.js';
import type { Supervisor } from '../supervisor.js';

const BUDGETS_MS: Record<GuardCost, number> = { pure: 10, bounded: 500 };
/** The first calls are slow for every guard, until its code is compiled. */
const FEWEST_CALLS = 20;
const ROUND_MS = 1000;

/** Each guard's measured time since the policy was loaded, against its budget. */
export function guardTimings({ policy, modules }: Supervisor): GuardTiming[] {
  const { calls, results } = policy.guards;
  const resultIds = new Set(results.map(({ id }) => id));
  return [
    ...calls
      .filter(({ id }) => !resultIds.has(id))
      .map((guard) => timingOf(guard, 'gate.tool', modules?.costOf(guard) ?? 'pure')),
    ...results.map((guard) => timingOf(guard, 'gate.tool-result', 'bounded')),
  ];
}

function timingOf(guard: Guard<unknown>, stage: GuardTiming['stage'], cost: GuardCost): GuardTiming {
  const { calls, totalMs, longestMs } = guard.timing;
  const meanMs = totalMs / Math.max(calls, 1);
  return {
    guard: guard.name,
    stage,
    cost,
    calls,
    mean_ms: Number(meanMs.toFixed(3)),
    longest_ms: Number(longestMs.toFixed(3)),
    budget_ms: BUDGETS_MS[cost],
    slow: calls >= FEWEST_CALLS && meanMs > BUDGETS_MS[cost],
  };
}

/** Warns once for each policy about each slow guard. Returns a function that stops it. */
export function startWatchdog(supervisor: Supervisor): () => void {
  const warnedOf = new WeakMap<object, Set<number>>();
  const timer = setInterval(() => {
    const warned = warnedOf.get(supervisor.policy) ?? new Set();
    warnedOf.set(supervisor.policy, warned);
    for (const [index, { guard, slow, calls, mean_ms, budget_ms }] of guardTimings(supervisor).entries()) {
      if (!slow || warned.has(index)) continue;
      warned.add(index);
      const message = `guard ${guard} runs slow: a mean of ${mean_ms} ms over ${calls} calls, on a budget of ${budget_ms} ms`;
      supervisor.publish({ type: 'fault', message, isWarning: true });
    }
  }, ROUND_MS).unref();
  return () => clearInterval(timer);
}
