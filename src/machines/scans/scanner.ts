import { randomUUID } from 'node:crypto';
import { availableParallelism } from 'node:os';
import PQueue from 'p-queue';
import type { Piscina } from 'piscina';
import type { PolicyCheck } from '../../policy/checks/check.js';
import type { Policy } from '../../policy/policy.js';
import { type JobInput, type JobName, type JobOutput, jobNamed, namesOf, type Task } from './jobs.js';

/** A job with fewer characters than this is quicker to run than to send to a worker. */
const LARGE = 16 * 1024;
/** There are at least two threads, so that a single long scan never takes the whole pool. */
const THREADS = Math.min(4, Math.max(2, availableParallelism() - 1));
const IDLE_MS = 60_000;

/** Runs small jobs at once, and large ones in a pool of workers that starts with the first of them. */
export class Scanner {
  private pool?: Promise<Piscina>;
  /** Tasks wait here, because Piscina forgets those in its own queue if all its workers die. */
  private readonly slots = new PQueue({ concurrency: THREADS });
  private readonly policyIds = new WeakMap<Policy, string>();

  /** Without a `workerPath` every job runs on this thread, which suits an engine with a single caller. */
  constructor(
    private readonly checks: PolicyCheck[],
    private readonly workerPath: string | undefined,
  ) {}

  run<Name extends JobName>(
    name: Name,
    policy: Policy,
    input: JobInput<Name>,
  ): JobOutput<Name> | Promise<JobOutput<Name>> {
    const { sizeOf, run } = jobNamed(name);
    if (!this.workerPath || sizeOf(input) < LARGE) return run(policy, input, this.checks);
    const policyId = this.policyIds.get(policy) ?? randomUUID();
    this.policyIds.set(policy, policyId);
    const task: Task = { name, input, config: policy.config, policyId, checks: namesOf(this.checks) };
    return this.slots.add(async () => {
      this.pool ??= this.startPool();
      return (await this.pool).run(task);
    });
  }

  async close(): Promise<void> {
    const { pool } = this;
    this.pool = undefined;
    await pool?.then((started) => started.destroy()).catch(() => {});
  }

  /** A worker that cannot start holds no task. Closing the pool fails the tasks that wait for it. */
  private async startPool(): Promise<Piscina> {
    const { Piscina } = await import('piscina');
    const options = { minThreads: 0, maxThreads: THREADS, idleTimeout: IDLE_MS, recordTiming: false };
    return new Piscina({ filename: this.workerPath, ...options }).on('error', () => void this.close());
  }
}
