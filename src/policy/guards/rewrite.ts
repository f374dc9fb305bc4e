import type { Finding } from '../../wire/finding.js';
import type { JsonObject } from '../../wire/json.js';
import { canonicalJson } from '../../wire/write-json.js';
import type { Call } from '../call.js';
import type { Guard, GuardSet } from './guard-set.js';

/** The call after each `rewrite` guard has had its turn. */
export function applyRewrites({ calls: guards }: GuardSet, call: Call): Call {
  if (call.isRewritten || guards.length === 0) return call;
  let current: Call = { ...call, isRewritten: true };
  for (const guard of guards.filter(({ check, appliesTo }) => check.rewrite && appliesTo(call.tool))) {
    const startMs = performance.now();
    const args = guard.check.rewrite?.(current);
    const spentMs = (current.rewriteMs?.[guard.id] ?? 0) + performance.now() - startMs;
    current = { ...mutate(guard, current, args), rewriteMs: { ...current.rewriteMs, [guard.id]: spentMs } };
  }
  return current;
}

/** Records a guard's wish for other arguments, and grants it unless the guard only warns. */
export function mutate(guard: Guard, call: Call, args: JsonObject | undefined): Call {
  if (args === undefined || canonicalJson(args) === canonicalJson(call.args)) return call;
  const enforced = guard.enforcement !== 'warn_only';
  const reason = enforced ? 'the arguments were rewritten' : 'the arguments would have been rewritten';
  const finding: Finding = { stage: 'gate.tool', guard: guard.name, verdict: 'mutate', enforced, reason };
  const others = (call.mutations ?? []).filter((earlier) => earlier.guard !== guard.name);
  return { ...call, args: enforced ? args : call.args, mutations: [...others, finding] };
}
