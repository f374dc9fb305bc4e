import { randomBytes } from 'node:crypto';
import { deadlineIn, dueAtMs, isDue } from '../../store/clock.js';
import { formatDuration } from '../../wire/duration.js';
import { SallyportError } from '../../wire/errors.js';
import { LIMITS } from '../../wire/limits.js';
import { quoted } from '../../wire/visible.js';
import { GRANTS, type Grant, keyOf, liveGrants, ruleForGrant } from '../grants.js';
import { recordChange } from '../receipts.js';
import type { Supervisor } from '../supervisor.js';

interface GrantRequest extends Pick<Grant, 'tool' | 'agent' | 'operator'> {
  durationMs: number;
  uses?: number;
}

export function grant(supervisor: Supervisor, request: GrantRequest): Promise<Grant> {
  const { tool, agent, operator, durationMs, uses = LIMITS.grantUses } = request;
  const id = `g_${randomBytes(6).toString('hex')}`;
  return supervisor.runForGate((turn) => {
    const { transaction, policy } = turn;
    // Such a grant would be issued and never apply.
    if (!policy.operators.includes(operator)) refuse(`${quoted(operator)} is not an operator in the config`);
    const rule = ruleForGrant(policy, tool);
    if (!rule) refuse(`tool ${quoted(tool)} is not in tool_gate.tools`);
    if (!rule.config.allow_grants) refuse(`the rule for ${quoted(tool)} does not have allow_grants: true`);
    if (!(durationMs >= LIMITS.shortestGrantMs && durationMs <= LIMITS.longestGrantMs))
      refuse('a grant lasts between 1 minute and 24 hours');
    if (!Number.isInteger(uses) || uses < 1 || uses > LIMITS.grantUses)
      refuse(`a grant covers between 1 and ${LIMITS.grantUses} calls`);

    const deadline = deadlineIn(transaction, durationMs);
    const issued = { id, tool, ruleKey: rule.key, agent, operator, uses, used: 0, ...deadline };
    transaction.put(GRANTS, keyOf(issued), issued, deadline.expiresAtMs);
    const reason = `standing grant for ${uses} call(s) within ${formatDuration(durationMs)}`;
    recordChange(turn, { decision: 'grant', reason, rule: `grant:${id}`, tool, agent, operator });
    return issued;
  });
}

export async function ungrant(
  supervisor: Supervisor,
  { id, operator }: Pick<Grant, 'id' | 'operator'>,
): Promise<Grant> {
  const found = await supervisor.runForGate((turn) => {
    const [, ended] = turn.transaction.list(GRANTS).find(([, stored]) => stored.id === id) ?? [];
    if (!ended || isDue(turn.transaction, ended)) return undefined;
    turn.transaction.delete(GRANTS, keyOf(ended));
    const reason = `standing grant ended after ${ended.used} of ${ended.uses} uses`;
    recordChange(turn, { decision: 'ungrant', reason, rule: `grant:${id}`, tool: ended.tool, operator });
    return { ...ended, expiresAtMs: dueAtMs(turn.transaction, ended) };
  });
  if (!found) throw new SallyportError('not_found', `no live grant has the id ${quoted(id)}`);
  return found;
}

export function grants(supervisor: Supervisor): Promise<Grant[]> {
  return supervisor.store.read((view) => liveGrants(view, supervisor.policy));
}

function refuse(problem: string): never {
  throw new SallyportError('bad_input', problem);
}
