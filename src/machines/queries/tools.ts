import { luresOf } from '../../guards/call/forbidden-tools.js';
import { foldToolName } from '../../guards/tool-names.js';
import type { Policy } from '../../policy/policy.js';
import type { RuleList } from '../../wire/inspection/playground.js';
import type { Supervisor } from '../supervisor.js';

type ListedTool = ({ name: string } | { match: string }) & { pinned: boolean };

interface Inventory {
  tools: ListedTool[];
  forbidden: string[];
  canaries: ReturnType<typeof luresOf>;
}

/** Lists the tools that a caller may ask about, and the canary tools that it should offer its model. */
export async function tools({ policy }: Supervisor, { caller }: { caller?: string }): Promise<Inventory> {
  const canaries = policy.guards.calls.flatMap(({ config }) =>
    config.kind === 'canary' ? luresOf(config) : [],
  );
  return { tools: listedFor(policy, caller), forbidden: forbiddenBy(policy), canaries };
}

function forbiddenBy({ guards }: Policy): string[] {
  return guards.calls
    .filter(({ config }) => config.kind === 'forbidden_tool')
    .filter(({ enforcement, asksHuman }) => enforcement !== 'warn_only' && !asksHuman)
    .flatMap(({ config }) => config.tools ?? [])
    .map(foldToolName);
}

/** A caller that has only some tools of a `match` rule gets their names. */
function listedFor(policy: Policy, caller: string | undefined): ListedTool[] {
  const keys = policy.toolsOf(caller);
  return [...new Set(keys)].flatMap((key) => {
    const rule = policy.rules.find((candidate) => candidate.key === key) ?? policy.ruleFor(key);
    if (!rule) return [];
    const isPattern = rule.key === key && rule.config.name === undefined;
    return { ...(isPattern ? { match: key } : { name: key }), pinned: rule.pinned };
  });
}

/** Lists the rules and callers that the Playground offers. */
export async function listRules({ policy }: Supervisor): Promise<RuleList> {
  return {
    tools: policy.rules.map(({ config: { name, match }, risk, args }) => ({
      name,
      match,
      risk,
      args: args.map(({ key }) => key),
    })),
    callers: policy.callers,
  };
}
