import type { Supervisor } from '../supervisor.js';

export type ListedTool = ({ name: string } | { match: string }) & { pinned: boolean };

/** What a caller may ask about. One that has only some tools of a `match` rule gets their names. */
export async function tools({ policy }: Supervisor, { caller }: { caller?: string }): Promise<ListedTool[]> {
  const keys = policy.toolsOf(caller);
  return [...new Set(keys)].flatMap((key) => {
    const rule = policy.rules.find((candidate) => candidate.key === key) ?? policy.ruleFor(key);
    if (!rule) return [];
    const isPattern = rule.key === key && rule.config.name === undefined;
    return { ...(isPattern ? { match: key } : { name: key }), pinned: rule.pinned };
  });
}
