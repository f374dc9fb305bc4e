import { toolBudget } from '../../guards/call/budget.js';
import type { Guard } from '../../policy/guarding/guard-set.js';
import type { Policy } from '../../policy/policy.js';
import type { View } from '../../store/store.js';
import type { RunDetail } from '../../wire/inspection/runs.js';
import { keyOf, lineageOf, type RunAddress } from '../runs/run.js';
import { totalsOf } from '../totals.js';

type Limit = [counter: string, limit: string | number];

/** What the three budget guards may set. */
interface BudgetOptions {
  max_calls?: number | Record<string, number>;
  max_calls_per_tool?: number | Record<string, number>;
  arg?: string;
  max_total?: string;
}

/** How a run's tree stands against each budget. One for each tool is listed once that tool has drawn on it. */
export function budgetsOf(view: View, policy: Policy, address: RunAddress): RunDetail['budgets'] {
  const [root = address.runId] = lineageOf(view, address);
  const totals = totalsOf(view, { day: 'run', scope: keyOf({ caller: address.caller, runId: root }) });
  return policy.guards.calls.flatMap((guard) => {
    const prefix = `${guard.id} calls.`;
    const tools = [...totals.keys()]
      .filter((key) => key.startsWith(prefix))
      .map((key) => key.slice(prefix.length));
    return limitsOf(guard, tools).map(([counter, limit]) => ({
      rule: `${guard.rule} ${counter}`,
      used: totals.get(`${guard.id} ${counter}`) ?? '0',
      limit: String(limit),
    }));
  });
}

function limitsOf({ config, isMetered }: Guard, tools: string[]): Limit[] {
  if (!isMetered) return [];
  const { max_calls, max_calls_per_tool, arg, max_total } = config as BudgetOptions;
  const [inAll, perTool] =
    config.kind === 'per_tool_budget' ? [undefined, max_calls] : [max_calls, max_calls_per_tool];
  const limits: Limit[] = [];
  if (typeof inAll === 'number') limits.push(['calls', inAll]);
  if (arg && max_total) limits.push([`args.${arg}`, max_total]);
  const drawOf = perTool === undefined ? undefined : toolBudget('', perTool);
  const draws = tools.flatMap((tool) => drawOf?.({ tool, args: null }) ?? []);
  return [...limits, ...draws.map(({ counter, limit }): Limit => [counter, limit])];
}
