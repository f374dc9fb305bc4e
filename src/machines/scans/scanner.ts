import { randomUUID } from 'node:crypto';
import { availableParallelism } from 'node:os';
import type { Piscina } from 'piscina';
import type { PolicyCheck } from '../../policy/checks/check.js';
import type { Policy } from '../../policy/policy.js';
import { workerFile } from '../worker-file.js';
import { type JobInput, type JobName, type JobOutput, jobNamed, type Task } from './jobs.js';

/** A job with fewer characters than this is quicker to run than to send to a worker. */
const LARGE = 16 * 1024;
/** There are at least two threads, so that one tool's scan never takes the whole pool. */
const THREADS = Math.min(4, Math.max(2, availableParallelism() - 1));
const IDLE_MS = 60_000;

/** Runs small jobs at once, and large ones in a pool of workers that starts with the first of them. */
export class Scanner {
  private pool?: Promise<Piscina>;
  private readonly policyIds = new WeakMap<Policy, string>();

  /** Without `usesPool` every job runs on this thread, which suits an engine with a single caller. */
  constructor(
    private readonly checks: PolicyCheck[],
    private readonly usesPool: boolean,
  ) {}

  run<Name extends JobName>(
    name: Name,
    policy: Policy,
    input: JobInput<Name>,
  ): JobOutput<Name> | Promise<JobOutput<Name>> {
    const { sizeOf, run } = jobNamed(name);
    if (!this.usesPool || sizeOf(input) < LARGE) return run(policy, input, this.checks);
    const policyId = this.policyIds.get(policy) ?? randomUUID();
    this.policyIds.set(policy, policyId);
    const task: Task = { name, input, config: policy.config, policyId };
    this.pool ??= startPool();
    return this.pool.then((pool) => pool.run(task));
  }

  async close(): Promise<void> {
    await (await this.pool)?.destroy();
  }
}

async function startPool(): Promise<Piscina> {
  const { Piscina } = await import('piscina');
  const pool = new Piscina({
    filename: workerFile('scan-worker'),
    minThreads: 0,
    maxThreads: THREADS,
    idleTimeout: IDLE_MS,
    recordTiming: false,
  });
  // A worker that fails between jobs has no command to fail, and the pool replaces it.
  return pool.on('error', () => {});
}
