/** What makes a store that has gone back in time safe to serve from. */

import { BACKUP_MARK, BACKUP_MARK_KEY, type Origin, originOf } from '../../store/backup-mark.js';
import type { ChainHead } from '../../store/receipts/chain.js';
import { startOf } from '../../store/receipts/pruned-heads.js';
import { getUnlessDamaged } from '../../store/rows.js';
import type { Store, Table, Transaction } from '../../store/store.js';
import { formatTime } from '../../wire/time.js';
import { contextOf, findAction, step } from '../actions.js';
import { GRANTS } from '../approvals/grants.js';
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
import { type Salvage, takeOver } from './salvage.js';

/** What the replaced store did after the copy was taken. */
export interface Loss {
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
  /** The freeze's. */
  reason: string;
}

const BY = 'restore';

/** Freezes the gate, and ends every right to act that may have been used or taken back since `origin`. */
export function recoverFrom(turn: Turn, origin: Origin, loss?: Loss): Recovery {
  const { transaction } = turn;
  const lost_from = formatTime(origin.takenAtMs);
  const lost_until = formatTime(Math.max(origin.takenAtMs, loss?.untilMs ?? transaction.nowMs));
  const counts = loss ? ` (receipts: ${loss.receipts}, consumed permits: ${loss.consumed})` : '';
  const reason = `restored from a backup; the record from ${lost_from} to ${lost_until} is lost${counts}`;
  const resumed_after = origin.heads.map(({ chain, sequence }) => ({ chain, sequence }));
  // First, so that it takes the place of the first lost receipt, where a check against a checkpoint finds it.
  recordChange(turn, { decision: 'restore', reason, lost_from, lost_until, resumed_after });

  const earlier = freezeOf(transaction);
  const why = earlier
    ? `${reason}; already frozen by ${earlier.by}: ${earlier.reason ?? 'no reason'}`
    : reason;
  transaction.put(FREEZE, FREEZE_KEY, { by: BY, reason: why, atMs: transaction.nowMs });
  recordChange(turn, { decision: 'freeze', reason: 'tool gate frozen', operator: BY, note: why });

  const expired_actions = expireOpenActions(turn);
  const ended_grants = endGrants(turn);
  for (const table of [APPROVALS, CAP_LAYOUTS, ...Object.values(PASSES)]) clear(transaction, table);
  refuseSignaturesUntilNow(transaction);
  distrustRuns(transaction);
  transaction.delete(BACKUP_MARK, BACKUP_MARK_KEY);
  const lost = { lost_from, lost_until, lost_receipts: loss?.receipts, lost_consumes: loss?.consumed };
  return { ...lost, expired_actions, ended_grants, reason: why };
}

function expireOpenActions(turn: Turn): number {
  const actionIds = turn.transaction.openActionIds();
  for (const actionId of actionIds) {
    const stored = turn.transaction.action(actionId);
    const context = stored && contextOf(stored);
    // `findAction` denies a damaged one. It would refund a sound one that has lapsed, and may have run.
    if (context) step(turn, { ...stored, context }, { type: 'restore' });
    else findAction(turn, actionId);
  }
  return actionIds.length;
}

function endGrants(turn: Turn): number {
  const keys = turn.transaction.keys(GRANTS);
  for (const key of keys) {
    const { id = 'unreadable', tool } = getUnlessDamaged(turn.transaction, GRANTS, key) ?? {};
    turn.transaction.delete(GRANTS, key);
    const reason = 'standing grant ended by a restore';
    recordChange(turn, { decision: 'ungrant', reason, rule: `grant:${id}`, tool, operator: BY });
  }
  return keys.length;
}

/** Any run may have read or proposed anything in the lost window. */
function distrustRuns(transaction: Transaction): void {
  for (const key of transaction.keys(TREES)) {
    const tree = getUnlessDamaged(transaction, TREES, key);
    if (tree) forget(transaction, key, { ...tree, proposed: null });
  }
}

function clear(transaction: Transaction, table: Table<unknown>): void {
  for (const key of transaction.keys(table)) transaction.delete(table, key);
}

const RECEIPT_PAGE = 1000;

/** Nothing, unless `replaced` went on from `origin`: a store that was started afresh knows nothing of the gap. */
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

/** Freezes a restored store, and closes what was open in it. */
export function recover(
  supervisor: Supervisor,
  { origin, loss }: { origin: Origin; loss?: Loss },
): Promise<Recovery> {
  return supervisor.write((turn) => recoverFrom(turn, origin, loss));
}

export function salvage(supervisor: Supervisor, page: Salvage): Promise<void> {
  return supervisor.write((turn) => takeOver(turn, page));
}
