import { setImmediate } from 'node:timers/promises';
import { SallyportError } from '../../wire/errors.js';
import type { Ending } from '../batch.js';
import { unavailable } from '../failures.js';
import type { Commit, Transaction } from '../store.js';
import type { Writer } from './identify.js';
import type { BatchContext, Work } from './run-batch.js';
import { commitBatch } from './run-batch.js';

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

/** A batch is small enough that its asks lock single keys and not whole tables. */
const MOST_JOBS = 64;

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
