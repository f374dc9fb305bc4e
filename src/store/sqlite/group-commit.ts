import type Database from 'better-sqlite3';
import type { SallyportError } from '../../wire/errors.js';
import { Batch } from '../batch.js';
import type { Attempt } from '../failures.js';
import { unavailable } from '../failures.js';
import type { Signer } from '../receipts/chain.js';
import type { Commit, Transaction } from '../store.js';
import { isBusy } from './files.js';
import { prepareHead } from './receipts.js';
import { prepareSource, prepareWriting } from './tables.js';

export interface GroupCommit {
  /** Runs `work` now, in the batch of this turn of the event loop, and settles at its commit. */
  join<Result>(work: (transaction: Transaction) => Result, nowMs: number): Promise<Result>;
  /** The same for a statement that no batch needs to know of. */
  execute<Result>(statement: () => Result): Promise<Result>;
  /** Commits the open batch now, if there is one. */
  flush(): void;
  watch(listener: (commit: Commit) => void): void;
}

/** A batch, with the write transaction that it holds. */
interface OpenBatch {
  batch: Batch;
  attempt: Attempt;
  size: number;
  committed: Promise<void>;
  resolve(): void;
  reject(failure: unknown): void;
}

export function groupCommit(
  database: Database.Database,
  signer: Signer,
  chain: number,
  lockWaitMs: number,
): GroupCommit {
  const begin = database.prepare('BEGIN IMMEDIATE');
  const commit = database.prepare('COMMIT');
  const rollback = database.prepare('ROLLBACK');
  const sourceFor = prepareSource(database);
  const readHead = prepareHead(database, chain);
  const write = prepareWriting(database);
  let current: OpenBatch | undefined;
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

  function abandon(): void {
    if (database.inTransaction) rollback.run();
  }

  function open(): OpenBatch {
    const attempt = untilFirstFailure();
    const batch = new Batch(sourceFor(attempt), { signer, head: () => attempt(readHead) });
    let settlers!: Pick<OpenBatch, 'resolve' | 'reject'>;
    const committed = new Promise<void>((resolve, reject) => {
      settlers = { resolve, reject };
    });
    setImmediate(flush);
    try {
      attempt(abandon);
      attempt(beginWhenFree);
    } catch {
      // Every later attempt of this batch throws the same failure, and so does its commit.
    }
    return { batch, attempt, size: 0, committed, ...settlers };
  }

  function flush(): void {
    if (!current) return;
    const { batch, attempt, size, resolve, reject } = current;
    current = undefined;
    const startMs = performance.now();
    let isLost = false;
    try {
      attempt(() => write(batch));
      attempt(() => commit.run());
      resolve();
    } catch (failure) {
      isLost = true;
      reject(failure);
      try {
        abandon();
      } catch {
        // The next batch tries again before it begins, and reports the failure.
      }
    }
    report({ size, durationMs: performance.now() - startMs, isLost });
  }

  function join<Result>(work: (transaction: Transaction) => Result, nowMs: number): Promise<Result> {
    current ??= open();
    current.size += 1;
    return current.committed.then(current.batch.run(work, nowMs));
  }

  return {
    join,
    execute: (statement) => join(() => (current as OpenBatch).attempt(statement), 0),
    flush,
    watch(listener) {
      report = listener;
    },
  };
}

/**
 * After one failed statement a batch refuses every other, and its commit too. SQLite may have ended the
 * transaction by itself, and a later write would then commit alone. A locked database is thus also waited for
 * once a batch, and not once a command.
 */
function untilFirstFailure(): Attempt {
  let failure: SallyportError | undefined;
  return (statements) => {
    if (failure) throw failure;
    try {
      return statements();
    } catch (error) {
      failure = unavailable(error);
      throw failure;
    }
  };
}
