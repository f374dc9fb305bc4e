import { setImmediate } from 'node:timers/promises';
import { SallyportError } from '../../wire/errors.js';
import type { Ending } from '../batch.js';
import { unavailable } from '../failures.js';
import type { Commit, Transaction } from '../store.js';
import type { BatchContext, Work } from './run-batch.js';
import { commitBatch } from './run-batch.js';
import type { Writer } from './writer.js';

export interface GroupCommit {
  /** Puts `work` in the next batch, and resolves at its commit. */
  join<Result>(work: (transaction: Transaction) => Result): Promise<Result>;
  watch(listener: (commit: Commit) => void): void;
  /** Commits what has joined, then disconnects. */
  close(): Promise<void>;
}

interface Job {
  work: Work;
  settle(ending: Ending): void;
  fail(error: SallyportError): void;
}

/** Few enough that a batch of asks locks keys, and not whole tables. */
const MOST_JOBS = 64;

/** One batch at a time. Work that arrives meanwhile makes the next, so batches grow with the load. */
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
      const endings = await commitBatch(
        writer,
        context,
        jobs.map(({ work }) => work),
      );
      for (const [index, ending] of endings.entries()) jobs[index]?.settle(ending);
      end(false);
    } catch (error) {
      // The commit may have gone through, so the batch never runs again. Those behind it have waited enough.
      for (const job of [...jobs, ...waiting.splice(0)]) job.fail(failure(error));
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

/** A store that is refused at a reconnection is, to those who wait, unavailable like any other. */
function failure(error: unknown): SallyportError {
  return error instanceof SallyportError && error.code === 'unavailable' ? error : unavailable(error);
}
