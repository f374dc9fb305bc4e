import { mapping } from '../../wire/fields.js';
import { callGuard } from '../guard.js';
import { BUDGET_TRAITS, CALL_LIMITS, toolBudget, withinBudgets } from './budget.js';

export const perToolBudget = callGuard({
  description: 'Caps how often a run may call each tool.',
  ...BUDGET_TRAITS,
  options: mapping({ max_calls: CALL_LIMITS }),
  compile: ({ max_calls }) => withinBudgets([toolBudget('max_calls', max_calls)]),
});
