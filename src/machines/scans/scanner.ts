import { randomUUID } from 'node:crypto';
import type { PolicyCheck } from '../../policy/checks/check.js';
import type { Policy } from '../../policy/policy.js';
import { type JobInput, type JobName, type JobOutput, jobNamed, namesOf, type Task } from './jobs.js';
import { LARGE, type WorkerPool } from './pool.js';

/** Runs small jobs at once, and large ones in a pool. An engine with a single caller needs no pool. */
export class Scanner {
  private readonly policyIds = new WeakMap<Policy, string>();

  constructor(
    private readonly checks: PolicyCheck[],
    readonly pool: WorkerPool<Task> | undefined,
  ) {}

  run<Name extends JobName>(
    name: Name,
    policy: Policy,
    input: JobInput<Name>,
  ): JobOutput<Name> | Promise<JobOutput<Name>> {
    const { sizeOf, run } = jobNamed(name);
    if (!this.pool || sizeOf(input) < LARGE) return run(policy, input, this.checks);
    const policyId = this.policyIds.get(policy) ?? randomUUID();
    this.policyIds.set(policy, policyId);
    return this.pool.run({ name, input, config: policy.config, policyId, checks: namesOf(this.checks) });
  }
}
