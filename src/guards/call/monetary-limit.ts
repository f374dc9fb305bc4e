import { mapping } from '../../wire/fields.js';
import { callGuard } from '../guard.js';
import { amountBudget, BUDGET_TRAITS, MAX_TOTAL, withinBudgets } from './budget.js';
import { argumentName } from './named-argument.js';

export const monetaryLimit = callGuard({
  description: "Caps the sum of one argument over all of a run's calls.",
  ...BUDGET_TRAITS,
  options: mapping({ arg: argumentName('The amount to add up.'), max_total: MAX_TOTAL }),
  compile: ({ arg, max_total }) => withinBudgets([amountBudget(arg, max_total)]),
});
