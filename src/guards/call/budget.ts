/** What the three budget guards share. */
import { type TUnsafe, Type } from '@sinclair/typebox';
import Big from 'big.js';
import { amountOf } from '../../wire/amount.js';
import { amount, checked, dictionary, integer, VARIANT } from '../../wire/fields.js';
import type { Json } from '../../wire/json.js';
import { visible } from '../../wire/visible.js';
import type { CallCheck, GuardedCall, Opinion, RunFacts } from '../guard.js';
import { foldToolName, keyedByTool, toolMatcher } from '../tool-names.js';
import { selectArgument } from './named-argument.js';

/** What one call takes from one of a run's budgets. */
interface Draw {
  counter: string;
  /** For people: `calls`, or the argument's name. */
  label: string;
  /** The option that sets `limit`. */
  option: string;
  limit: string | number;
  /** Absent when the amount cannot be counted. */
  adds: Big | undefined;
}

/** A call that the budget does not concern draws nothing. */
export type Budget = (call: GuardedCall) => Draw | undefined;

type CallLimits = number | Record<string, number>;
type Use = NonNullable<Opinion['uses']>[number];

const ONE = new Big(1);
const COUNT = integer({ minimum: 1 });
const COUNT_BY_TOOL = dictionary(COUNT, {});

export const BUDGET_TRAITS = { needsRun: true, isMetered: true };

export const MAX_TOTAL = checked(
  amount({ description: 'The most that `arg` may add up to in a run.' }),
  (limit) => (amountOf(limit)?.lt(0) ? [{ message: 'must not be negative' }] : []),
);

export const CALL_LIMITS: TUnsafe<CallLimits> = keyedByTool(
  Type.Unsafe<CallLimits>({
    description: 'The most calls of each tool in a run: one number, or a number for each tool name or glob.',
    type: ['integer', 'object'],
    minimum: 1,
    minProperties: 1,
    additionalProperties: COUNT,
    [VARIANT]: (typed: Json) => (typed instanceof Map ? COUNT_BY_TOOL : COUNT),
  }),
);

export function callBudget(limit: number): Budget {
  return () => ({ counter: 'calls', label: 'calls', option: 'max_calls', limit, adds: ONE });
}

export function toolBudget(option: string, limits: CallLimits): Budget {
  const entries =
    typeof limits === 'number'
      ? [{ matches: () => true, limit: limits }]
      : Object.entries(limits).map(([tool, limit]) => ({ matches: toolMatcher([tool]), limit }));
  return ({ tool }) => {
    const applying = entries.filter(({ matches }) => matches(tool)).map(({ limit }) => limit);
    if (applying.length === 0) return undefined;
    const name = foldToolName(tool);
    const limit = Math.min(...applying);
    return { counter: `calls.${name}`, label: `calls of ${visible(name)}`, option, limit, adds: ONE };
  };
}

export function amountBudget(arg: string, limit: string): Budget {
  const select = selectArgument(arg);
  return ({ args }) => {
    const { values, misshapen } = select(args);
    if (values.length === 0 && !misshapen) return undefined;
    const amounts = values.map(amountOf).filter((value): value is Big => value?.gte(0) === true);
    const isCountable = !misshapen && amounts.length === values.length;
    const adds = isCountable ? amounts.reduce((sum, value) => sum.plus(value)) : undefined;
    return { counter: `args.${arg}`, label: arg, option: 'max_total', limit, adds };
  };
}

/** Objects to a call that overdraws any of the budgets. The engine does the charging and refunding. */
export function withinBudgets(budgets: Budget[]): CallCheck {
  return {
    judge(call) {
      const draws = budgets.flatMap((budget) => budget(call) ?? []);
      return (run) => {
        const standings = draws.map((draw) => standingOf(draw, run));
        const reason = standings.flatMap(({ problem }) => problem ?? []).join('; ');
        return { uses: standings.map(({ use }) => use), objection: reason ? { reason } : undefined };
      };
    },
  };
}

function standingOf(
  { counter, label, option, limit, adds }: Draw,
  run: RunFacts,
): { use: Use; problem?: string } {
  const used = run.total(counter);
  const text = `${label}: ${used} allowed in this run, ${option} ${limit}`;
  const use: Use = { counter, limit: String(limit), used, over: '0', text };
  if (!adds) {
    const problem = `${label} cannot be counted: it must be a plain decimal number, and not negative`;
    return { use: { ...use, text: `${text} (this call's amount cannot be counted)` }, problem };
  }
  const over = adds.plus(used).minus(limit);
  use.adds = adds.toFixed();
  if (over.lte(0)) return { use };
  return {
    use: { ...use, over: over.toFixed() },
    problem: `${label} would exceed ${option} ${limit} for this run`,
  };
}
