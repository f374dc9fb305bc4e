import type Database from 'better-sqlite3';
import type { Count } from '../counts.js';
import type { ChainHead } from '../receipts/chain.js';

/** Runs one statement, and turns its failure into the store's own error. */
export type Attempt = <Result>(statement: () => Result) => Result;

/** What the work of one batch has in common. */
export interface Shared {
  attempt: Attempt;
  /** Written once, just before the commit. */
  counts: Count[];
  /** The last link of this writer's chain, once it is known. Nobody else can add to it during the batch. */
  head: ChainHead | undefined;
}

/** One piece of work's way into the batch. */
export interface Draft {
  batch: Shared;
  /** Runs a statement now, after those that were deferred. */
  run: Attempt;
  /** Runs a statement before the next `run`, or else when the work has ended well. */
  defer(statement: () => unknown): void;
}

/**
 * Returns the way to run work so that it changes nothing if it throws. A savepoint copies each page that is
 * changed under it, so work gets one only if it reads after writing: until then it has nothing to undo.
 */
export function prepareDrafts(
  database: Database.Database,
): <Result>(batch: Shared, work: (draft: Draft) => Result) => Result {
  const savepoint = database.prepare('SAVEPOINT work');
  const release = database.prepare('RELEASE work');
  const undo = database.prepare('ROLLBACK TO work');

  return (batch, work) => {
    const { attempt, counts, head } = batch;
    const countsBefore = counts.length;
    const deferred: (() => unknown)[] = [];
    let hasSavepoint = false;

    const run: Attempt = (statement) => {
      if (deferred.length > 0) {
        if (!hasSavepoint) attempt(() => savepoint.run());
        hasSavepoint = true;
        deferred.splice(0).forEach(attempt);
      }
      return attempt(statement);
    };

    try {
      const result = work({ batch, run, defer: (statement) => deferred.push(statement) });
      attempt(() => {
        for (const statement of deferred) statement();
      });
      return result;
    } catch (error) {
      counts.length = countsBefore;
      batch.head = head;
      if (hasSavepoint) attempt(() => undo.run());
      throw error;
    } finally {
      if (hasSavepoint) attempt(() => release.run());
    }
  };
}
