import type Database from 'better-sqlite3';
import type { SallyportError } from '../../wire/errors.js';
import { unavailable } from '../failures.js';
import type { Commit } from '../store.js';
import { prepareCounting } from './counters.js';
import { type Attempt, type Draft, prepareDrafts, type Shared } from './draft.js';
import { isBusy } from './files.js';

export interface GroupCommit {
  /** Runs `work` in this tick's batch, and resolves at the commit. Its statements must all go through its draft. */
  join<Result>(work: (draft: Draft) => Result): Promise<Result>;
  /** Ends the open batch now, if there is one. */
  flush(): void;
  watch(listener: (commit: Commit) => void): void;
}

/** One transaction: all the work of one turn of the event loop. */
interface Batch extends Shared {
  size: number;
  committed: Promise<void>;
  resolve(): void;
  reject(failure: unknown): void;
}

export function groupCommit(database: Database.Database, lockWaitMs: number): GroupCommit {
  const begin = database.prepare('BEGIN IMMEDIATE');
  const commit = database.prepare('COMMIT');
  const rollback = database.prepare('ROLLBACK');
  const inDraft = prepareDrafts(database);
  const writeCounts = prepareCounting(database);
  let current: Batch | undefined;
  let report = (_: Commit): void => {};

  // SQLite's own wait backs off to 100 ms, and so keeps missing the gaps between a busy server's batches.
  database.pragma('busy_timeout = 1');
  function beginWhenFree(): unknown {
    const giveUpAtMs = performance.now() + lockWaitMs;
    for (;;) {
      try {
        return begin.run();
      } catch (error) {
        if (!isBusy(error) || performance.now() >= giveUpAtMs) throw error;
      }
    }
  }

  function open(): Batch {
    const batch = newBatch();
    current = batch;
    setImmediate(flush);
    batch.attempt(() => {
      abandon();
      beginWhenFree();
    });
    return batch;
  }

  function flush(): void {
    const batch = current;
    if (!batch) return;
    current = undefined;
    const startMs = performance.now();
    let isLost = false;
    try {
      batch.attempt(() => writeCounts(batch.counts));
      batch.attempt(() => commit.run());
      batch.resolve();
    } catch (failure) {
      isLost = true;
      batch.reject(failure);
      try {
        abandon();
      } catch {
        // The next batch tries again before it begins, and reports the failure.
      }
    }
    report({ size: batch.size, durationMs: performance.now() - startMs, isLost });
  }

  function abandon(): void {
    if (database.inTransaction) rollback.run();
  }

  function join<Result>(work: (draft: Draft) => Result): Promise<Result> {
    const batch = current ?? open();
    batch.size += 1;
    try {
      const result = inDraft(batch, work);
      return batch.committed.then(() => result);
    } catch (error) {
      // A refusal may rest on what earlier work in the batch wrote, so it is only true once that is committed.
      return batch.committed.then(() => Promise.reject(error));
    }
  }

  function watch(listener: typeof report): void {
    report = listener;
  }

  return { join, flush, watch };
}

/**
 * After one failed statement a batch refuses every other, its commit too. SQLite may have ended the
 * transaction by itself, and a later write would then commit alone. It also means that a locked database
 * is waited for once a tick, not once a command.
 */
function newBatch(): Batch {
  let failure: SallyportError | undefined;
  const attempt: Attempt = (statement) => {
    if (failure) throw failure;
    try {
      return statement();
    } catch (error) {
      failure = unavailable(error);
      throw failure;
    }
  };

  let settlers!: Pick<Batch, 'resolve' | 'reject'>;
  const committed = new Promise<void>((resolve, reject) => {
    settlers = { resolve, reject };
  });
  // A batch can fail with nobody waiting for it.
  committed.catch(() => {});
  return { attempt, counts: [], head: undefined, size: 0, committed, ...settlers };
}
