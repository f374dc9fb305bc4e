import { namesTool } from '../guards/tool-names.js';
import type { Policy } from '../policy/policy.js';
import type { Rule } from '../policy/rule.js';
import type { Deadline } from '../store/clock.js';
import { dueAtMs, isDue, setBackOf } from '../store/clock.js';
import { getUnlessDamaged } from '../store/rows.js';
import type { Shelf, View } from '../store/store.js';
import type { Binding, Ruling } from '../wire/action.js';
import { recordChange } from './receipts.js';
import type { Turn } from './turn.js';

/** An operator's approval, given ahead, of a bounded run of calls. */
export interface Grant extends Deadline {
  id: string;
  /** A tool, or a pattern for some or all of the tools of one `match` rule. */
  tool: string;
  ruleKey: string;
  /** Absent for every agent. */
  agent?: string;
  operator: string;
  uses: number;
  used: number;
}

export const GRANTS: Shelf<Grant> = { name: 'grants' };

export function keyOf({ ruleKey, id }: Pick<Grant, 'ruleKey' | 'id'>): string {
  return `${ruleKey}\n${id}`;
}

/** The rule that a grant for this tool or pattern belongs to. */
export function ruleForGrant(policy: Policy, tool: string): Rule | undefined {
  return policy.rules.find(({ key }) => key === tool) ?? policy.ruleFor(tool);
}

/** The grants that still apply, the earliest to expire first. */
export function liveGrants(view: View, policy: Policy, ruleKey?: string): Grant[] {
  return view
    .list(GRANTS, ruleKey === undefined ? '' : keyOf({ ruleKey, id: '' }))
    .filter(([, grant]) => !isDue(view, grant) && isBackedBy(policy, grant))
    .map(([, grant]) => ({ ...grant, expiresAtMs: dueAtMs(view, grant), setBackMs: setBackOf(view) }))
    .sort((left, right) => left.expiresAtMs - right.expiresAtMs);
}

function isBackedBy(policy: Policy, { operator, tool, ruleKey }: Grant): boolean {
  const rule = ruleForGrant(policy, tool);
  return policy.operators.includes(operator) && rule?.key === ruleKey && rule.config.allow_grants;
}

/** Ends each grant that this policy does not back, so that no later edit can bring it back. */
export function endUnbackedGrants(turn: Turn): void {
  const { transaction, policy } = turn;
  for (const key of transaction.keys(GRANTS)) {
    const grant = getUnlessDamaged(transaction, GRANTS, key);
    if (!grant || isDue(transaction, grant) || isBackedBy(policy, grant)) continue;
    transaction.delete(GRANTS, key);
    const reason = 'standing grant ended by a change of policy';
    recordChange(turn, { decision: 'ungrant', reason, rule: `grant:${grant.id}`, tool: grant.tool });
  }
}

function covers(grant: Grant, { tool, agent }: Binding): boolean {
  return (grant.agent ?? agent) === agent && namesTool(grant.tool, tool);
}

/** Takes one use of the first grant that covers this call, if any does. */
export function useGrant({ transaction, policy }: Turn, binding: Binding): Ruling | undefined {
  const rule = policy.ruleFor(binding.tool);
  if (!rule?.config.allow_grants) return undefined;
  const grant = liveGrants(transaction, policy, rule.key).find((live) => covers(live, binding));
  if (!grant) return undefined;

  const { id, operator, uses } = grant;
  const used = grant.used + 1;
  const stored = transaction.get(GRANTS, keyOf(grant)) ?? grant;
  if (used < uses) transaction.put(GRANTS, keyOf(grant), { ...stored, used }, stored.expiresAtMs);
  else transaction.delete(GRANTS, keyOf(grant));
  const issuer = operator.replace(/^telegram:/, '');
  const reason = `standing grant ${id} by operator ${issuer}, use ${used} of ${uses}`;
  return { decidedBy: 'grant', rule: `grant:${id}`, reason, operator };
}
