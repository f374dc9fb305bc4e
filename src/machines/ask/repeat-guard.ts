/** What the gate remembers of identical calls, so that a looping agent does not page a human each time. */

import { needsRun } from '../../policy/guards/guard-set.js';
import { setBackOf, setBackSince } from '../../store/clock.js';
import { getUnlessDamaged } from '../../store/rows.js';
import type { Table, Transaction } from '../../store/store.js';
import type { Binding, Decision } from '../../wire/action.js';
import { sha256 } from '../../wire/hash.js';
import { LIMITS } from '../../wire/limits.js';
import { type Action, findAction } from '../actions.js';
import { haltOfAction } from '../controls/halts.js';
import type { Turn } from '../turn.js';
import type { Ask } from './binding.js';

/** It knows its time, so that a window made shorter applies to what is already remembered. */
type Memory<Value> = Table<{ atMs: number; setBackMs?: number; value: Value }>;

const RULE_DENIALS: Memory<string> = { name: 'rule-denials' };
const HUMAN_DENIALS: Memory<Pick<Decision, 'note'>> = { name: 'human-denials' };
export const APPROVALS: Memory<{ actionId: string; operator?: string }> = { name: 'approvals' };
/** The times of the prompts that a call has raised. */
const PROMPT_TIMES: Memory<number[]> = { name: 'prompt-times' };
/** A call's first open prompt and its newest, which an ask with an earlier deadline has opened. */
const OPEN_PROMPTS: Table<string[]> = { name: 'open-prompts' };

/** Enough to be refused again. */
function likeness({ caller, agent, tool, argsHash }: Binding): string {
  return sha256(JSON.stringify([caller, agent, tool, argsHash]));
}

/** Enough to share a human's yes: everything that they were shown or that the decision rests on. */
function identity({ policy }: Turn, binding: Binding): string {
  const { tool, precondition, definitionHash, cwd, server, policyHash } = binding;
  const runId = policy.guards.calls.some((guard) => needsRun(guard, tool)) ? binding.runId : '';
  return sha256(
    JSON.stringify([likeness(binding), precondition, definitionHash, cwd, server, policyHash, runId]),
  );
}

function remember<Value>(
  { transaction, policy }: Turn,
  table: Memory<Value>,
  key: string,
  value: Value,
): void {
  const atMs = transaction.nowMs;
  if (policy.repeatWindowMs > 0)
    transaction.put(
      table,
      key,
      { atMs, setBackMs: setBackOf(transaction), value },
      atMs + policy.repeatWindowMs,
    );
}

function recall<Value>(turn: Turn, table: Memory<Value>, key: string): Value | undefined {
  const memory = turn.policy.repeatWindowMs > 0 ? turn.transaction.get(table, key) : undefined;
  return memory && isInWindow(turn, memory.atMs - setBackSince(turn.transaction, memory))
    ? memory.value
    : undefined;
}

function isInWindow({ transaction, policy }: Turn, atMs: number): boolean {
  return transaction.nowMs < atMs + policy.repeatWindowMs;
}

/** Whether this rule denied the same call on the same facts inside the window. If not, it has now. */
export function isRepeatedDenial(turn: Turn, binding: Binding, rule: string): boolean {
  const key = identity(turn, binding);
  if (recall(turn, RULE_DENIALS, key) === rule) return true;
  remember(turn, RULE_DENIALS, key, rule);
  return false;
}

export function rememberDecision(turn: Turn, { binding, state, context }: Action): void {
  const { note, operator } = context.decision;
  if (state === 'denied') remember(turn, HUMAN_DENIALS, likeness(binding), { note });
  else if (turn.policy.ruleFor(binding.tool)?.config.remember_approval)
    remember(turn, APPROVALS, identity(turn, binding), { actionId: binding.actionId, operator });
}

export function rememberedDenial(turn: Turn, binding: Binding): Decision | undefined {
  const denial = recall(turn, HUMAN_DENIALS, likeness(binding));
  const reason = 'the operator denied an identical call inside repeat_window';
  return denial && { decidedBy: 'repeat-guard', rule: 'repeat_window', reason, note: denial.note };
}

export function rememberedApproval(turn: Turn, binding: Binding): Decision | undefined {
  const approval = recall(turn, APPROVALS, identity(turn, binding));
  if (!approval || !turn.policy.people.has(approval.operator ?? '')) return undefined;
  const reason = `the operator approved an identical call (${approval.actionId}) inside repeat_window`;
  return { decidedBy: 'repeat-guard', rule: 'remember_approval', reason, operator: approval.operator };
}

export function forgetApprovalsBy(transaction: Transaction, names: string[]): void {
  for (const key of transaction.keys(APPROVALS)) {
    const operator = getUnlessDamaged(transaction, APPROVALS, key)?.value.operator;
    if (names.includes(operator ?? '')) transaction.delete(APPROVALS, key);
  }
}

/** The identical call that is still being decided, unless joining it would extend this ask's deadline or hold it up. */
export function openTwin(turn: Turn, binding: Binding, { expiresAtMs = Infinity }: Ask): Action | undefined {
  return openPrompts(turn, binding).find(
    (twin) =>
      twin.binding.expiresAtMs - setBackSince(turn.transaction, twin) <= expiresAtMs &&
      (runsAfterJoining(twin, binding)?.length ?? 0) <= LIMITS.joinedRuns &&
      !haltOfAction(turn, twin),
  );
}

export function runsAfterJoining({ binding, joinedRuns }: Action, { runId }: Binding): string[] | undefined {
  return runId === '' || runId === binding.runId ? joinedRuns : [...new Set(joinedRuns).add(runId)];
}

/** Counts one more prompt for this call, or says why there may be no more. */
export function countPrompt(turn: Turn, binding: Binding): Decision | undefined {
  const { transaction, policy } = turn;
  if (policy.repeatWindowMs === 0) return undefined;
  if (policy.maxRepeats > 0) {
    const memory = transaction.get(PROMPT_TIMES, likeness(binding));
    const times = (memory?.value ?? [])
      .map((atMs) => atMs - setBackSince(transaction, memory ?? {}))
      .filter((atMs) => isInWindow(turn, atMs));
    if (times.length >= policy.maxRepeats) {
      const reason = `an identical call has raised max_repeats (${policy.maxRepeats}) prompts inside repeat_window`;
      return { decidedBy: 'repeat-guard', rule: 'max_repeats', reason };
    }
    remember(turn, PROMPT_TIMES, likeness(binding), [...times, transaction.nowMs]);
  }
  // A prompt can be joined for as long as it is open, even past the window. The first is the last to close.
  const [first] = openPrompts(turn, binding);
  const ids = first ? [first.binding.actionId, binding.actionId] : [binding.actionId];
  transaction.put(OPEN_PROMPTS, identity(turn, binding), ids, (first?.binding ?? binding).expiresAtMs);
  return undefined;
}

function openPrompts(turn: Turn, binding: Binding): Action[] {
  if (turn.policy.repeatWindowMs === 0) return [];
  return (turn.transaction.get(OPEN_PROMPTS, identity(turn, binding)) ?? [])
    .flatMap((actionId) => findAction(turn, actionId) ?? [])
    .filter(({ state }) => state === 'pending');
}
