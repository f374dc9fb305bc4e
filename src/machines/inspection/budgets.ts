import type { Policy } from '../../policy/policy.js';
import type { View } from '../../store/store.js';
import type { RunDetail } from '../../wire/inspection/runs.js';
import type { RunAddress } from '../runs/run.js';
import { keyOf, lineageOf } from '../runs/run.js';
import { toolsChargedTo, usedOf } from '../totals.js';

/** How a run's tree stands against each budget. One for each tool is listed once that tool has drawn on it. */
export function budgetsOf(view: View, policy: Policy, address: RunAddress): RunDetail['budgets'] {
  const [root = address.runId] = lineageOf(view, address);
  const treeKey = keyOf({ caller: address.caller, runId: root });
  const tools = toolsChargedTo(view, treeKey);
  return policy.guards.calls.flatMap(({ rule, id, config, budgets, appliesTo }) => {
    if (!budgets) return [];
    const limits = [...budgets.shared, ...tools.filter(appliesTo).flatMap(budgets.forTool)];
    const spender = { treeKey, tool: tools.find(appliesTo) ?? config.tools?.[0] ?? '' };
    return Array.from(new Map(limits.map((limit) => [limit.owner, limit])).values(), (limit) => ({
      rule: limit.owner.replace(id, () => rule),
      used: usedOf(view, policy, limit, spender),
      limit: limit.max.toFixed(),
    }));
  });
}
