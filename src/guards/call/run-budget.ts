import { Type } from '@sinclair/typebox';
import { checked, integer, mapping } from '../../wire/fields.js';
import { callGuard } from '../guard.js';
import {
  amountBudget,
  BUDGET_TRAITS,
  type Budget,
  CALL_LIMITS,
  callBudget,
  MAX_TOTAL,
  toolBudget,
  withinBudgets,
} from './budget.js';
import { argumentName } from './named-argument.js';

const OPTIONS = mapping({
  max_calls: Type.Optional(integer({ minimum: 1, description: 'The most calls in a run.' })),
  max_calls_per_tool: Type.Optional(CALL_LIMITS),
  arg: Type.Optional(argumentName('The amount to add up.')),
  max_total: Type.Optional(MAX_TOTAL),
});

export const runBudget = callGuard({
  description: "Caps a run's calls, its calls of each tool, and the sum of one argument.",
  ...BUDGET_TRAITS,
  options: checked(OPTIONS, function* ({ max_calls, max_calls_per_tool, arg, max_total }) {
    if ((arg === undefined) !== (max_total === undefined))
      yield { message: 'needs `arg` and `max_total` together' };
    else if (!max_calls && !max_calls_per_tool && !arg)
      yield {
        message: 'sets no budget',
        help: 'give it `max_calls`, `max_calls_per_tool`, or `arg` and `max_total`',
      };
  }),
  compile({ max_calls, max_calls_per_tool, arg, max_total }) {
    const budgets: Budget[] = [];
    if (max_calls) budgets.push(callBudget(max_calls));
    if (max_calls_per_tool) budgets.push(toolBudget('max_calls_per_tool', max_calls_per_tool));
    if (arg && max_total) budgets.push(amountBudget(arg, max_total));
    return withinBudgets(budgets);
  },
});
