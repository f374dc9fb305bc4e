/**
 * Work is synchronous and names its keys by reading them, while the database answers later. So a batch runs
 * on guesses first, locks and fetches what it touched, and runs again until a run has needed no guess. That
 * run saw only what was read under locks that are still held, and it alone is written.
 */
import { unavailable } from '../failures.js';
import { emptyChain } from '../receipts/chain.js';
import type { Transaction } from '../store.js';
import { notify, writeAnnouncement } from './announcements.js';
import type { Clock } from './clock.js';
import { addCounts } from './counters.js';
import { addLocks, type Locks, locksFor, takeLocks, tryLocks } from './locks.js';
import { type Outcome, outcomeOf } from './outcome.js';
import { type Hints, Overlay } from './overlay.js';
import { appendReceipts, deleteReceipts, headOf } from './receipts.js';
import { type Additions, type Footing, noAdditions, transactionOver } from './transaction.js';
import type { Writer } from './writer.js';

export type Work = (transaction: Transaction) => unknown;

export interface BatchContext {
  clock: Clock;
  hints: Hints;
  /** Tells this store's announcements from those of others. */
  sender: string;
}

interface Run {
  outcome: Outcome;
  added: Additions;
}

/** Ends work that reads other keys at every run. Sound work needs a run for each read that depends on another. */
const MOST_RUNS = 1000;

/** Gives the outcomes once they are committed. After a failure the writer's session is of no further use. */
export async function commitBatch(writer: Writer, context: BatchContext, batch: Work[]): Promise<Outcome[]> {
  const { sql, chain } = writer;
  const overlay = new Overlay(context.hints);
  const runs = await runUnderLocks(writer, context.clock, overlay, batch);
  const all = <Kind extends keyof Additions>(kind: Kind): Additions[Kind][number][] =>
    runs.flatMap<Additions[Kind][number]>(({ added }) => added[kind]);

  const messages = all('messages');
  // If a statement fails, the server turns the COMMIT behind it into a rollback.
  await Promise.all([
    overlay.write(sql),
    appendReceipts(sql, all('receipts')),
    ...all('prunedThrough').map((place) => deleteReceipts(sql, place)),
    addCounts(sql, chain, all('counts')),
    messages.length > 0 && writeAnnouncement(sql, chain, context.sender, messages),
    sql('COMMIT'),
  ]);
  if (messages.length > 0) notify(sql, context.sender);
  overlay.leaveHints();
  return runs.map(({ outcome }) => outcome);
}

/** Leaves a transaction open, which holds the locks for the runs that it returns. */
async function runUnderLocks(writer: Writer, clock: Clock, overlay: Overlay, batch: Work[]): Promise<Run[]> {
  const { sql, chain, signer } = writer;
  const footing: Footing = { nowMs: clock.guess(), head: emptyChain(chain), signer };
  const locks: Locks = new Map();
  const noteLocks = (): Locks => addLocks(locks, locksFor(overlay.footprints, chain));

  async function fetchMissing(): Promise<void> {
    [, footing.nowMs] = await Promise.all([overlay.fetchMissing(sql), clock.read(sql)]);
  }

  async function begin(): Promise<void> {
    overlay.distrust();
    [, , footing.head] = await Promise.all([
      sql('BEGIN'),
      takeLocks(sql, locks),
      headOf(sql, chain),
      fetchMissing(),
    ]);
  }

  runAll(batch, overlay, footing);
  noteLocks();
  await begin();
  for (let count = 0; count < MOST_RUNS; count += 1) {
    const runs = runAll(batch, overlay, footing);
    const { hasGuessed } = overlay;
    const [gotLocks] = await Promise.all([tryLocks(sql, noteLocks()), hasGuessed && fetchMissing()]);
    // A written key that holds the time is new at every run, so a run that only lacked locks must count.
    if (gotLocks && !hasGuessed) return runs;
    // To wait while holding locks could deadlock, so it lets go and waits for them all in order.
    if (!gotLocks) await Promise.all([sql('ROLLBACK'), begin()]);
  }
  throw unavailable(`a batch still read new keys after ${MOST_RUNS} runs`);
}

function runAll(batch: Work[], overlay: Overlay, footing: Footing): Run[] {
  overlay.rewind();
  let { head } = footing;
  return batch.map((work) => {
    const undo = overlay.savepoint();
    let added = noAdditions();
    const outcome = outcomeOf(
      () => work(transactionOver(overlay, { ...footing, head }, added)),
      () => {
        undo();
        added = noAdditions();
      },
    );
    head = added.receipts.at(-1) ?? head;
    return { outcome, added };
  });
}
