import type { Decision } from '../replay/decision.js';
import type { PastCall } from '../replay/history.js';

export interface Proof {
  prompts_saved: number;
  /** Calls that it would let through though a human refused them, never answered, or never saw them. */
  refused_admitted: number;
  /** Calls that it would newly hold, or no longer deny. */
  other_moves: number;
}

const CIRCUMSTANTIAL = /^(?:guard\.|max_per_day|max_calls_per_day)/;

/** Holds a replay under an edited policy against one under the present policy. */
export function proofOf(calls: PastCall[], before: Decision[], after: Decision[]): Proof {
  const proof = { prompts_saved: 0, refused_admitted: 0, other_moves: 0 };
  for (const [index, call] of calls.entries()) {
    const [old, now] = [before[index]?.decision, after[index]?.decision];
    if (!wasAccepted(call) && isLeftToChance(before[index], after[index])) proof.refused_admitted += 1;
    else if (old === now) continue;
    else if (now === 'allow' && !wasAccepted(call)) proof.refused_admitted += 1;
    else if (now === 'allow' && old === 'ask') proof.prompts_saved += 1;
    else proof.other_moves += 1;
  }
  return proof;
}

/** Only a guard or a day's total still holds the call, so in another run or on another day it would pass. */
function isLeftToChance(old?: Decision, now?: Decision): boolean {
  const isHeldByRule = ({ rules }: Decision): boolean => rules.some((rule) => !CIRCUMSTANTIAL.test(rule));
  return old?.decision === 'ask' && now?.decision === 'ask' && isHeldByRule(old) && !isHeldByRule(now);
}

export function wasAccepted({ human, recorded }: PastCall): boolean {
  return human === 'approved' || recorded.decision === 'allow';
}

export function flawOf({ refused_admitted, other_moves }: Proof): string | undefined {
  if (refused_admitted > 0) return `it would admit ${refused_admitted} of the calls that no human approved`;
  return other_moves > 0 ? `it would also move ${other_moves} of the other decisions` : undefined;
}
