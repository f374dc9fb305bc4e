import { availableParallelism } from 'node:os';
import PQueue from 'p-queue';
import type { Piscina } from 'piscina';
import { workerFile } from '../worker-file.js';

/** Text shorter than this is quicker to read at once than to send to a worker. */
export const LARGE = 16 * 1024;
/** There are at least two threads, so that a single long task never takes the whole pool. */
const THREADS = Math.min(4, Math.max(2, availableParallelism() - 1));
/** `niceIncrement` lets the threads that answer small asks go first on a busy machine. */
const OPTIONS = {
  minThreads: 0,
  maxThreads: THREADS,
  idleTimeout: 60_000,
  recordTiming: false,
  niceIncrement: 10,
};

/** Worker threads that start with the first task, and stop when they have been idle for a minute. */
export class WorkerPool<Task> {
  private pool?: Promise<Piscina>;
  /** Tasks wait here, because Piscina forgets those in its own queue if all its workers die. */
  private readonly slots = new PQueue({ concurrency: THREADS });

  constructor(private readonly workerName: string) {}

  run<Output>(task: Task): Promise<Output> {
    return this.slots.add(async () => {
      this.pool ??= this.start();
      return (await this.pool).run(task);
    });
  }

  async close(): Promise<void> {
    const { pool } = this;
    this.pool = undefined;
    await pool?.then((started) => started.destroy()).catch(() => {});
  }

  /** A worker that cannot start holds no task. Closing the pool fails the tasks that wait for it. */
  private async start(): Promise<Piscina> {
    const { Piscina } = await import('piscina');
    return new Piscina({ filename: workerFile(this.workerName), ...OPTIONS }).on('error', () => this.close());
  }
}
