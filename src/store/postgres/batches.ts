/**
 * A batch runs on guesses first, locks and fetches what it touched, and runs again until a run has needed no
 * guess. That run saw only what was read under locks that are still held, and it alone is written.
 */

import { setImmediate } from 'node:timers/promises';
import { SallyportError } from '../../wire/errors.js';
import { Batch, type Ending } from '../batch.js';
import { unavailable } from '../failures.js';
import { emptyChain } from '../receipts/chain.js';
import type { Commit, Transaction, View } from '../store.js';
import { notify, writeAnnouncement } from './announcements.js';
import type { Pool, Sql } from './connections.js';
import type { Writer } from './identify.js';
import { addLocks, type Locks, locksFor, takeLocks, tryLocks } from './locks.js';
import { type Hints, Mirror } from './mirror.js';
import { headOf } from './receipts.js';
import { writeBatch } from './tables.js';

export interface GroupCommit {
  /** Puts `work` in the next batch, and resolves at its commit. */
  join<Result>(work: (transaction: Transaction) => Result): Promise<Result>;
  watch(listener: (commit: Commit) => void): void;
  /** Commits what has joined, then disconnects. */
  close(): Promise<void>;
}

type Work = (transaction: Transaction) => unknown;

interface DatabaseClock {
  /** Reads the database's time, after the statements that were sent earlier have run. */
  read(sql: Sql): Promise<number>;
  /** Estimates the time, for a run that only finds out what to fetch. */
  guess(): number;
}

interface BatchContext {
  clock: DatabaseClock;
  hints: Hints;
  /** Tells this store's announcements from those of others. */
  sender: string;
}

interface Job {
  work: Work;
  settle(ending: Ending): void;
  fail(error: SallyportError): void;
}

/** A batch is small enough that its asks lock single keys and not whole tables. */
const MOST_JOBS = 64;
/** This stops work that reads new keys at every run. Normal work needs one run for each dependent read. */
const MOST_RUNS = 1000;

/** Commits one batch at a time. Work that arrives meanwhile forms the next, so batches grow with the load. */
export function groupCommit(
  first: Writer,
  reconnect: () => Promise<Writer>,
  context: BatchContext,
): GroupCommit {
  const waiting: Job[] = [];
  let writer = first;
  let draining: Promise<void> | undefined;
  let isClosed = false;
  let report = (_: Commit): void => {};

  async function drain(): Promise<void> {
    do {
      await setImmediate();
      await commit(waiting.splice(0, MOST_JOBS));
    } while (waiting.length > 0);
    draining = undefined;
  }

  async function commit(jobs: Job[]): Promise<void> {
    const startMs = performance.now();
    const end = (isLost: boolean): void =>
      report({ size: jobs.length, durationMs: performance.now() - startMs, isLost });
    try {
      if (!writer.isOpen()) writer = await reconnect();
      const works = jobs.map(({ work }) => work);
      const endings = await commitBatch(writer, context, works);
      for (const [index, ending] of endings.entries()) jobs[index]?.settle(ending);
      end(false);
    } catch (error) {
      // The commit may have gone through, so the batch is never retried. Queued work fails too, so as not to wait longer.
      const isUnavailable = error instanceof SallyportError && error.code === 'unavailable';
      for (const job of [...jobs, ...waiting.splice(0)]) job.fail(isUnavailable ? error : unavailable(error));
      end(true);
      await writer.end();
    }
  }

  return {
    join<Result>(work: (transaction: Transaction) => Result) {
      if (isClosed) return Promise.reject(unavailable('it is closed'));
      const ending = new Promise<Ending>((settle, fail) => waiting.push({ work, settle, fail }));
      draining ??= drain();
      return ending.then((settle) => settle() as Result);
    },
    watch(listener) {
      report = listener;
    },
    async close() {
      isClosed = true;
      await draining;
      await writer.end();
    },
  };
}

/** Says how each piece of work ended, once all is committed. After a failure the writer is of no further use. */
async function commitBatch(writer: Writer, context: BatchContext, works: Work[]): Promise<Ending[]> {
  const { sql, chain } = writer;
  const mirror = new Mirror(context.hints);
  const { batch, endings } = await runUnderLocks(writer, context.clock, mirror, works);
  const { messages } = batch;
  // If a statement fails, the server turns the COMMIT behind it into a rollback.
  await Promise.all([
    writeBatch(sql, chain, batch),
    messages.length > 0 && writeAnnouncement(sql, chain, context.sender, messages),
    sql('COMMIT'),
  ]);
  if (messages.length > 0) notify(sql, context.sender);
  mirror.leaveHints();
  return endings;
}

/** Leaves a transaction open, which holds the locks for the run that it returns. */
async function runUnderLocks(
  { sql, chain, signer }: Writer,
  clock: DatabaseClock,
  mirror: Mirror,
  works: Work[],
): Promise<{ batch: Batch; endings: Ending[] }> {
  const locks: Locks = new Map();
  let nowMs = clock.guess();
  let head = emptyChain(chain);

  function runAll(): { batch: Batch; endings: Ending[]; lacking: Locks } {
    mirror.rewind();
    const batch = new Batch(mirror, { signer, head: () => head });
    const endings = works.map((work) => batch.run(work, nowMs));
    return { batch, endings, lacking: addLocks(locks, locksFor(mirror.footprintsOf(batch), chain)) };
  }

  async function fetchMissing(): Promise<void> {
    [, nowMs] = await Promise.all([mirror.fetchMissing(sql), clock.read(sql)]);
  }

  async function begin(): Promise<void> {
    mirror.distrust();
    [, , head] = await Promise.all([sql('BEGIN'), takeLocks(sql, locks), headOf(sql, chain), fetchMissing()]);
  }

  runAll();
  await begin();
  for (let count = 0; count < MOST_RUNS; count += 1) {
    const run = runAll();
    const { hasGuessed } = mirror;
    const [gotLocks] = await Promise.all([tryLocks(sql, run.lacking), hasGuessed && fetchMissing()]);
    // A run that only lacked locks is accepted, because a key that holds the time would be new at every rerun.
    if (gotLocks && !hasGuessed) return run;
    // To wait while holding locks could deadlock, so it lets go and waits for them all in order.
    if (!gotLocks) await Promise.all([sql('ROLLBACK'), begin()]);
  }
  throw unavailable(`a batch still read new keys after ${MOST_RUNS} runs`);
}

/** Runs `work` until it has needed no guess. All that it sees comes from one snapshot, so it takes no lock. */
export async function read<Result>(
  pool: Pool,
  clock: DatabaseClock,
  work: (view: View) => Result,
): Promise<Result> {
  const mirror = new Mirror();
  new Batch(mirror).run(work, clock.guess());
  const ending = await pool.inSnapshot(async (sql) => {
    const [, nowMs] = await Promise.all([mirror.fetchMissing(sql), clock.read(sql)]);
    for (;;) {
      mirror.rewind();
      const latest = new Batch(mirror).run(work, nowMs);
      if (!mirror.hasGuessed) return latest;
      await mirror.fetchMissing(sql);
    }
  });
  return ending();
}

/** All servers share the database's clock. A `given` clock replaces its time, but still waits for earlier statements. */
export function databaseClock(given?: () => number): DatabaseClock {
  return {
    async read(sql) {
      const [row] = await sql<{ nowMs: number }>(
        'SELECT floor(extract(epoch FROM clock_timestamp()) * 1000)::bigint AS "nowMs"',
        [],
      );
      return given ? given() : Number(row?.nowMs);
    },
    guess: given ?? Date.now,
  };
}
