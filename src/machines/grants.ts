import type { Policy } from '../policy/policy.js';
import type { Shelf, View } from '../store/store.js';
import type { Binding, Ruling } from '../wire/action.js';
import type { Turn } from './turn.js';

/** An operator's approval, given ahead, of a bounded run of calls. */
export interface Grant {
  id: string;
  /** A tool, or the pattern of a `match` rule for all of its tools. */
  tool: string;
  ruleKey: string;
  /** Absent for every agent. */
  agent?: string;
  operator: string;
  uses: number;
  used: number;
  expiresAtMs: number;
}

export const GRANTS: Shelf<Grant> = { name: 'grants' };

export function keyOf({ ruleKey, id }: Pick<Grant, 'ruleKey' | 'id'>): string {
  return `${ruleKey}\n${id}`;
}

/** The grants that still apply, the earliest to expire first. One goes with its issuer and its `allow_grants`. */
export function liveGrants(view: View, policy: Policy, ruleKey?: string): Grant[] {
  return view
    .list(GRANTS, ruleKey === undefined ? '' : keyOf({ ruleKey, id: '' }))
    .map(([, grant]) => grant)
    .filter((grant) => policy.operators.includes(grant.operator))
    .filter((grant) => policy.rules.some(({ key, config }) => key === grant.ruleKey && config.allow_grants))
    .sort((left, right) => left.expiresAtMs - right.expiresAtMs);
}

/** Takes one use of the first grant that covers this call, if any does. */
export function useGrant({ transaction, policy }: Turn, { tool, agent }: Binding): Ruling | undefined {
  const rule = policy.ruleFor(tool);
  if (!rule?.config.allow_grants) return undefined;
  const grant = liveGrants(transaction, policy, rule.key).find(
    (live) => [tool, rule.key].includes(live.tool) && (live.agent === undefined || live.agent === agent),
  );
  if (!grant) return undefined;

  const { id, operator, uses } = grant;
  const used = grant.used + 1;
  if (used < uses) transaction.put(GRANTS, keyOf(grant), { ...grant, used }, grant.expiresAtMs);
  else transaction.delete(GRANTS, keyOf(grant));
  const issuer = operator.replace(/^telegram:/, '');
  const reason = `standing grant ${id} by operator ${issuer}, use ${used} of ${uses}`;
  return { decidedBy: 'grant', rule: `grant:${id}`, reason, operator };
}
