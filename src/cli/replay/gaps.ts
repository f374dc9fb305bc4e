import { formatCount } from '../print.js';
import type { History } from './history.js';

/** What a replay of history could not see. */
interface Gaps {
  without_arguments: number;
  halted: number;
  guards_not_evaluated: string[];
}

export function gapsOf({ withoutArguments, halted }: History, skipped: string[]): Gaps {
  return { without_arguments: withoutArguments, halted, guards_not_evaluated: skipped };
}

export function* describeGaps({ without_arguments, halted, guards_not_evaluated }: Gaps): Iterable<string> {
  if (without_arguments > 0)
    yield `Left out, and counted toward no cap: ${formatCount(without_arguments, 'action')} with no kept arguments.`;
  if (halted > 0)
    yield `Left out: ${formatCount(halted, 'action')} refused before policy had a say, as in a freeze.`;
  if (guards_not_evaluated.length === 0) return;
  yield `Not re-evaluated, as input, results, batches and probed state are not kept: ${guards_not_evaluated.join(', ')}.`;
  yield 'What each said of a call at the time stands; where it said nothing, the call passes it.';
}
