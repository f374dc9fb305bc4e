import type { Transition } from '../../wire/action.js';
import { formatCount } from '../../wire/words.js';
import type { AskedCall } from '../scratch-gate.js';

/** How the gate first answered a call. */
export interface Decision {
  decision: 'allow' | 'ask' | 'deny';
  /** The rule that allowed or denied it, or every rule that asked for a human. */
  rules: string[];
  reason?: string;
}

/** A call, by where it was recorded, with its decision. */
export interface DecidedCall extends Decision {
  /** A call from a file has the id of its run, and its place there. */
  run?: string;
  step?: number;
  /** A call from the gate's history has its action's id. */
  action_id?: string;
  tool: string;
  /** What the result guards made of its result, unless they let it through. */
  result?: string;
}

export function decisionIn({ to, checks }: Pick<Transition, 'to' | 'checks'>): Decision {
  const named = (wanted: string): string[] =>
    checks.filter(({ result }) => result === wanted).map(({ name }) => name);
  if (to === 'pending') return { decision: 'ask', rules: [...new Set(named('ask'))] };
  if (to !== 'allowed') return { decision: 'deny', rules: named('deny').slice(0, 1) };
  // A grant or a remembered approval that answers an ask is the last check.
  return { decision: 'allow', rules: named('ask').length > 0 ? named('pass').slice(-1) : ['listed'] };
}

export async function decisionOf({ report, firstStep }: AskedCall): Promise<Decision> {
  const { decision, rule = 'listed', why, reason } = report;
  if (decision === 'allow') return { decision, rules: [rule] };
  const step = await firstStep();
  return { decision, rules: step ? decisionIn(step).rules : [rule], reason: why ?? reason };
}

type Side = Decision & Pick<DecidedCall, 'result'>;

/** A call whose decision differs between two policies. */
export interface Move extends Pick<DecidedCall, 'run' | 'step' | 'action_id' | 'tool'> {
  old: Side;
  new: Side;
  /** A call from the gate's history has what the human really said. */
  human?: string;
}

export interface Summary {
  calls: Record<Decision['decision'], number>;
  /** A prompt counts under each rule that asked for it. */
  rules: { decision: Decision['decision']; rule: string; count: number }[];
  /** Results that guards did not let through as they were, by verdict. */
  results: Record<string, number>;
  /** Every call that was not simply allowed. */
  held: DecidedCall[];
}

const LABELS = { allow: 'allowed', ask: 'prompted', deny: 'denied' } as const;

export function emptySummary(): Summary {
  return { calls: { allow: 0, ask: 0, deny: 0 }, rules: [], results: {}, held: [] };
}

export function addCalls(summary: Summary, calls: DecidedCall[]): Summary {
  for (const call of calls) {
    const { decision, result } = call;
    summary.calls[decision] += 1;
    for (const rule of call.rules) {
      const row = summary.rules.find((known) => known.decision === decision && known.rule === rule);
      if (row) row.count += 1;
      else summary.rules.push({ decision, rule, count: 1 });
    }
    if (result) summary.results[result] = (summary.results[result] ?? 0) + 1;
    if (decision !== 'allow' || result) summary.held.push(call);
  }
  summary.rules.sort((left, right) => right.count - left.count);
  return summary;
}

/** Lists the calls that are decided differently. Both lists must hold the same calls, in the same order. */
export function movesBetween(before: DecidedCall[], after: DecidedCall[]): Move[] {
  const sideOf = ({ decision, rules, reason, result }: DecidedCall): Side => ({
    decision,
    rules,
    reason,
    result,
  });
  return after.flatMap((call, index) => {
    const old = before[index];
    if (!old || (old.decision === call.decision && old.result === call.result)) return [];
    const { run, step, action_id, tool } = call;
    return [{ run, step, action_id, tool, old: sideOf(old), new: sideOf(call) }];
  });
}

export function* summaryLines({ calls, rules, results }: Summary): Iterable<string> {
  const row = (count: number, label: string): string => `${String(count).padStart(7)}  ${label}`;
  for (const decision of ['allow', 'ask', 'deny'] as const) {
    yield row(calls[decision], LABELS[decision]);
    for (const { rule, count } of rules.filter((found) => found.decision === decision))
      yield row(count, `  ${rule}`);
  }
  for (const [verdict, count] of Object.entries(results))
    yield row(count, `results with the verdict ${verdict}`);
}

export function* heldLines({ held }: Summary): Iterable<string> {
  if (held.length > 0) yield '';
  for (const call of held)
    yield `${placeOf(call)}: ${describe(call)}${call.reason ? `: ${call.reason}` : ''}`;
}

export function* moveLines(moves: Move[], against: string): Iterable<string> {
  yield '';
  for (const move of moves) {
    const human = move.human ? `; the prompt was ${move.human}` : '';
    yield `${placeOf(move)}: ${describe(move.old)} -> ${describe(move.new)}${human}`;
  }
  yield `${formatCount(moves.length, 'decision')} moved against ${against}`;
}

function placeOf({ run, step, action_id, tool }: Omit<Move, 'old' | 'new'>): string {
  return `${action_id ?? `${run}, step ${step}`}, ${tool}`;
}

function describe({ decision, rules, result }: Side): string {
  return `${decision}${decision === 'allow' ? '' : ` (${rules.join(', ')})`}${result ? `, result ${result}` : ''}`;
}
