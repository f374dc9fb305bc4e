/** Makes a store that was restored from a backup safe to serve from. */

import { BACKUP_MARK, BACKUP_MARK_KEY, type Origin, originOf } from '../../store/backup-mark.js';
import type { ChainHead } from '../../store/receipts/chain.js';
import { startOf } from '../../store/receipts/pruned-heads.js';
import { getUnlessDamaged } from '../../store/rows.js';
import type { Store, Transaction } from '../../store/store.js';
import { formatTime } from '../../wire/time.js';
import { contextOf, findAction, step } from '../actions.js';
import { endGrant, GRANTS } from '../approvals/grants.js';
import { APPROVALS } from '../ask/repeat-guard.js';
import { FREEZE, FREEZE_KEY, freezeOf } from '../controls/freeze.js';
import { PASSES } from '../controls/passes.js';
import { refuseSignaturesUntilNow } from '../controls/signatures.js';
import { CAP_LAYOUTS } from '../permits/totals.js';
import { recordChange } from '../receipts.js';
import { forget } from '../runs/memory.js';
import { TREES } from '../runs/run.js';
import type { Supervisor } from '../supervisor.js';
import type { Turn } from '../turn.js';

/** What the replaced store did after the copy was taken. */
interface Loss {
  untilMs: number;
  receipts: number;
  consumed: number;
}

export interface Recovery {
  lost_from: string;
  lost_until: string;
  /** Absent when the replaced store could not tell. */
  lost_receipts?: number;
  lost_consumes?: number;
  expired_actions: number;
  ended_grants: number;
  /** The reason recorded on the freeze. */
  reason: string;
}

const BY = 'restore';
const RECEIPT_PAGE = 1000;

/** Freezes a restored store, and closes what was open in it. */
export function recover(
  supervisor: Supervisor,
  { origin, loss }: { origin: Origin; loss?: Loss },
): Promise<Recovery> {
  return supervisor.write((turn) => recoverFrom(turn, origin, loss));
}

/** Freezes the gate, and ends every right to act that may have been used or taken back since `origin`. */
export function recoverFrom(turn: Turn, origin: Origin, loss?: Loss): Recovery {
  const { transaction } = turn;
  const lost_from = formatTime(origin.takenAtMs);
  const lost_until = formatTime(Math.max(origin.takenAtMs, loss?.untilMs ?? transaction.nowMs));
  const counts = loss ? ` (receipts: ${loss.receipts}, consumed permits: ${loss.consumed})` : '';
  const reason = `restored from a backup; the record from ${lost_from} to ${lost_until} is lost${counts}`;
  const resumed_after = origin.heads.map(({ chain, sequence }) => ({ chain, sequence }));
  // This receipt comes first, so that it replaces the first lost one, where a check against a checkpoint finds it.
  recordChange(turn, { decision: 'restore', reason, lost_from, lost_until, resumed_after });

  const earlier = freezeOf(transaction);
  const why = earlier
    ? `${reason}; already frozen by ${earlier.by}: ${earlier.reason ?? 'no reason'}`
    : reason;
  transaction.put(FREEZE, FREEZE_KEY, { by: BY, reason: why, atMs: transaction.nowMs });
  recordChange(turn, { decision: 'freeze', reason: 'tool gate frozen', operator: BY, note: why });

  const expired_actions = expireOpenActions(turn);
  const grantKeys = transaction.keys(GRANTS);
  for (const key of grantKeys)
    endGrant(turn, key, getUnlessDamaged(transaction, GRANTS, key), 'by a restore', BY);
  for (const table of [APPROVALS, CAP_LAYOUTS, ...Object.values(PASSES)])
    for (const key of transaction.keys(table)) transaction.delete(table, key);
  refuseSignaturesUntilNow(transaction);
  distrustRuns(transaction);
  transaction.delete(BACKUP_MARK, BACKUP_MARK_KEY);
  const lost = { lost_from, lost_until, lost_receipts: loss?.receipts, lost_consumes: loss?.consumed };
  return { ...lost, expired_actions, ended_grants: grantKeys.length, reason: why };
}

function expireOpenActions(turn: Turn): number {
  const actionIds = turn.transaction.openActionIds();
  for (const actionId of actionIds) {
    const stored = turn.transaction.action(actionId);
    const context = stored && contextOf(stored);
    // `findAction` is only for a damaged action. It would refund an overdue permit, which may have been consumed.
    if (context) step(turn, { ...stored, context }, { type: 'restore' });
    else findAction(turn, actionId);
  }
  return actionIds.length;
}

/** Marks every run as no longer clean, because it may have read or proposed anything since the backup. */
function distrustRuns(transaction: Transaction): void {
  for (const key of transaction.keys(TREES)) {
    const tree = getUnlessDamaged(transaction, TREES, key);
    if (tree) forget(transaction, key, { ...tree, proposed: null });
  }
}

/** Measures what `replaced` did after `origin`. Returns nothing if that store does not continue from `origin`. */
export async function lossSince(
  origin: Origin,
  replaced: Store,
  masterKey: Uint8Array,
): Promise<Loss | undefined> {
  const { takenAtMs: untilMs, heads } = await originOf(replaced);
  const loss = { untilMs, receipts: 0, consumed: 0 };
  for (const head of origin.heads) {
    const start = await startOf(replaced, masterKey, head.chain);
    const isPassed = start.sequence >= head.sequence || (await replaced.receiptAt(head))?.hash === head.hash;
    if (!isPassed) return undefined;
    loss.receipts += (heads.find(({ chain }) => chain === head.chain)?.sequence ?? 0) - head.sequence;
    loss.consumed += await countConsumes(replaced, head);
  }
  return loss;
}

async function countConsumes(store: Store, { chain, sequence }: ChainHead): Promise<number> {
  let count = 0;
  for (let after: number | undefined = sequence; after !== undefined; ) {
    const links = await store.links({ chain, first: 'oldest', after, limit: RECEIPT_PAGE });
    count += links.filter(({ body }) => body.includes('"decision":"consume"')).length;
    after = links.at(-1)?.sequence;
  }
  return count;
}
