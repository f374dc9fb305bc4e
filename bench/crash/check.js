import { storiesOf } from './history.js';
import { acknowledged } from './invariants/acknowledged.js';
import { failures } from './invariants/failures.js';
import { freezes } from './invariants/freezes.js';
import { limits } from './invariants/limits.js';
import { permits } from './invariants/permits.js';
import { receipted } from './invariants/receipted.js';

function* chain({ verifications }) {
  for (const { command, ok, output } of verifications) if (!ok) yield `receipts ${command}: ${output}`;
}

const INVARIANTS = { permits, limits, acknowledged, receipted, freezes, failures, chain };

/**
 * What is wrong with a run, as `{invariant, problem}`. A run is the clients' `records`, its `kills` and `outages`,
 * and the gate's evidence. Nothing here depends on how many gates served it, or on the order of receipts.
 */
export function check(run) {
  const known = { ...run, stories: storiesOf(run) };
  return Object.entries(INVARIANTS).flatMap(([invariant, problemsIn]) =>
    Array.from(problemsIn(known), (problem) => ({ invariant, problem })),
  );
}
