import type { Policy } from '../../policy/policy.js';
import { quoted } from '../../wire/visible.js';

/** A warning for each total that no cap reads, which is most often a misspelled argument. */
export function idleTotals(policy: Policy, tool: string, totals: ReadonlyMap<string, string>): string[] {
  const caps = policy.ruleFor(tool)?.caps ?? [];
  return [...totals.keys()]
    .filter((counter) => !caps.some((cap) => cap.counter === counter))
    .map(
      (counter) => `${quoted(tool)} has no daily cap on ${quoted(counter)}, so that total changes nothing`,
    );
}
