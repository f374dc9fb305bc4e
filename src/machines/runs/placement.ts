import { LIMITS } from '../../wire/limits.js';
import { quoted } from '../../wire/visible.js';
import type { GateCheck } from '../ask/check.js';
import type { Refusal } from '../refusals.js';
import type { Turn } from '../turn.js';
import { forget } from './memory.js';
import { keyOfRun, RUNS, type RunAddress, TREES } from './run.js';

const NOT_OPENED: Refusal = {
  rule: 'run_token_env',
  reason: 'this ask is not in a run that the run token opened',
};

export const placedInRun: GateCheck = {
  stage: 'gate',
  name: 'run',
  refuse: (turn, binding, ask) => placeRun(turn, ask ?? binding),
};

/** Puts an ask's run where the ask says that it belongs, or says why it cannot. A second call changes nothing. */
export function placeRun(turn: Turn, ask: RunAddress & { parentRunId?: string }): Refusal | undefined {
  if (turn.policy.hasRunToken && !turn.transaction.get(RUNS, keyOfRun(ask))?.isOpened) return NOT_OPENED;
  return ask.parentRunId === undefined ? undefined : joinParent(turn, ask, ask.parentRunId);
}

/** Puts a run under its parent, or says why it cannot go there. A run's place is fixed by its first ask. */
export function joinParent(
  { transaction }: Turn,
  address: RunAddress,
  parentId: string,
): Refusal | undefined {
  const refuse = (reason: string): Refusal => ({ rule: 'parent_run_id', reason });
  if (!address.runId) return refuse('parent_run_id needs a run_id');
  const run = transaction.get(RUNS, keyOfRun(address));
  if (run?.lineage.at(-2) === parentId) return undefined;
  if (run?.isRooted || parentId === address.runId)
    return refuse(`run ${quoted(address.runId)} did not begin as a child of ${quoted(parentId)}`);

  const parentKey = keyOfRun({ caller: address.caller, runId: parentId });
  const parent = transaction.get(RUNS, parentKey) ?? { lineage: [parentId] };
  if (parent.lineage.length >= LIMITS.runDepth) return refuse(`runs nest at most ${LIMITS.runDepth} deep`);
  // Input posted before the run had a parent went to its own tree, which nothing will read or end now.
  const abandoned = transaction.get(TREES, keyOfRun(address));
  if (abandoned) forget(transaction, keyOfRun(address), abandoned);
  transaction.put(RUNS, parentKey, { ...parent, isRooted: true });
  const lineage = [...parent.lineage, address.runId];
  transaction.put(RUNS, keyOfRun(address), { ...run, lineage, isRooted: true });
  return undefined;
}
