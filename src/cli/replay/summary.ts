import { visible } from '../../wire/visible.js';
import { formatCount, print } from '../print.js';
import type { DecidedCall, Decision } from './decision.js';

type Side = Decision & Pick<DecidedCall, 'result'>;

export interface Move extends Pick<DecidedCall, 'run' | 'step' | 'action_id' | 'tool'> {
  old: Side;
  new: Side;
  /** What a human really said. Only from history. */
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

/** Both lists hold the same calls, in the same order. */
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

export function printSummary({ calls, rules, results }: Summary): void {
  const row = (count: number, label: string): void =>
    print(`${String(count).padStart(7)}  ${visible(label)}`);
  for (const decision of ['allow', 'ask', 'deny'] as const) {
    row(calls[decision], LABELS[decision]);
    for (const { rule, count } of rules.filter((found) => found.decision === decision))
      row(count, `  ${rule}`);
  }
  for (const [verdict, count] of Object.entries(results)) row(count, `results with the verdict ${verdict}`);
}

export function printHeld({ held }: Summary): void {
  if (held.length > 0) print();
  for (const call of held)
    print(visible(`${placeOf(call)}: ${describe(call)}${call.reason ? `: ${call.reason}` : ''}`));
}

export function printMoves(moves: Move[], against: string): void {
  print();
  for (const move of moves) {
    const human = move.human ? `; the prompt was ${move.human}` : '';
    print(visible(`${placeOf(move)}: ${describe(move.old)} -> ${describe(move.new)}${human}`));
  }
  print(visible(`${formatCount(moves.length, 'decision')} moved against ${against}`));
}

function placeOf({ run, step, action_id, tool }: Omit<Move, 'old' | 'new'>): string {
  return `${action_id ?? `${run}, step ${step}`}, ${tool}`;
}

function describe({ decision, rules, result }: Side): string {
  return `${decision}${decision === 'allow' ? '' : ` (${rules.join(', ')})`}${result ? `, result ${result}` : ''}`;
}
