/** What the gate remembers of identical calls, so that a looping agent does not page a human each time. */
import type { Shelf } from '../store/store.js';
import type { Binding, Ruling } from '../wire/action.js';
import { sha256 } from '../wire/hash.js';
import { type Action, findAction } from './actions.js';
import type { Ask } from './binding.js';
import type { Turn } from './turn.js';

const RULE_DENIALS: Shelf<string> = { name: 'rule-denials' };
const HUMAN_DENIALS: Shelf<Pick<Ruling, 'note'>> = { name: 'human-denials' };
const PROMPT_COUNTS: Shelf<{ count: number; untilMs: number }> = { name: 'prompt-counts' };
const OPEN_PROMPTS: Shelf<string> = { name: 'open-prompts' };
const APPROVALS: Shelf<{ actionId: string; operator?: string }> = { name: 'approvals' };

/** Enough to be refused again. */
function likeness({ caller, agent, tool, argsHash }: Binding): string {
  return sha256(JSON.stringify([caller, agent, tool, argsHash]));
}

/** Enough to share a human's yes: everything that they were shown or that the decision rests on. */
function identity(binding: Binding): string {
  const { precondition, definitionHash, cwd, server, policyHash } = binding;
  return sha256(JSON.stringify([likeness(binding), precondition, definitionHash, cwd, server, policyHash]));
}

function remember<Value>(
  { transaction, policy }: Turn,
  shelf: Shelf<Value>,
  key: string,
  value: Value,
): void {
  if (policy.repeatWindowMs > 0)
    transaction.put(shelf, key, value, transaction.nowMs + policy.repeatWindowMs);
}

function recall<Value>({ transaction, policy }: Turn, shelf: Shelf<Value>, key: string): Value | undefined {
  return policy.repeatWindowMs > 0 ? transaction.get(shelf, key) : undefined;
}

/** Whether this rule denied an identical call inside the window. If not, it has now. */
export function isRepeatedDenial(turn: Turn, binding: Binding, rule: string): boolean {
  if (recall(turn, RULE_DENIALS, likeness(binding)) === rule) return true;
  remember(turn, RULE_DENIALS, likeness(binding), rule);
  return false;
}

export function rememberDecision(turn: Turn, { binding, state, context }: Action): void {
  const { note, operator } = context.ruling;
  if (state === 'denied') remember(turn, HUMAN_DENIALS, likeness(binding), { note });
  else if (turn.policy.ruleFor(binding.tool)?.config.remember_approval)
    remember(turn, APPROVALS, identity(binding), { actionId: binding.actionId, operator });
}

export function rememberedDenial(turn: Turn, binding: Binding): Ruling | undefined {
  const denial = recall(turn, HUMAN_DENIALS, likeness(binding));
  const reason = 'the operator denied an identical call inside repeat_window';
  return denial && { decidedBy: 'repeat-guard', rule: 'repeat_window', reason, note: denial.note };
}

export function rememberedApproval(turn: Turn, binding: Binding): Ruling | undefined {
  const approval = recall(turn, APPROVALS, identity(binding));
  if (!approval) return undefined;
  const reason = `the operator approved an identical call (${approval.actionId}) inside repeat_window`;
  return { decidedBy: 'repeat-guard', rule: 'remember_approval', reason, operator: approval.operator };
}

/** The identical call that is still being decided, unless joining it would extend this ask's own deadline. */
export function openTwin(turn: Turn, binding: Binding, { expiresAtMs }: Ask): Action | undefined {
  const twinId = recall(turn, OPEN_PROMPTS, identity(binding));
  const twin = twinId === undefined ? undefined : findAction(turn, twinId);
  if (twin?.state !== 'pending') return undefined;
  return expiresAtMs === undefined || twin.binding.expiresAtMs <= expiresAtMs ? twin : undefined;
}

/** Counts one more prompt for this call, or says why there may be no more. */
export function countPrompt(turn: Turn, binding: Binding): Ruling | undefined {
  const { transaction, policy } = turn;
  if (policy.repeatWindowMs === 0) return undefined;
  if (policy.maxRepeats > 0) {
    const fresh = { count: 0, untilMs: transaction.nowMs + policy.repeatWindowMs };
    const { count, untilMs } = transaction.get(PROMPT_COUNTS, likeness(binding)) ?? fresh;
    if (count >= policy.maxRepeats) {
      const reason = `an identical call has raised max_repeats (${policy.maxRepeats}) prompts inside repeat_window`;
      return { decidedBy: 'repeat-guard', rule: 'max_repeats', reason };
    }
    transaction.put(PROMPT_COUNTS, likeness(binding), { count: count + 1, untilMs }, untilMs);
  }
  // It can be joined for as long as it is open, even past the window.
  transaction.put(OPEN_PROMPTS, identity(binding), binding.actionId, binding.expiresAtMs);
  return undefined;
}
