/** The entry point of each thread in the pool. */

import type { Policy } from '../../policy/policy.js';
import { compilePolicy } from '../../policy/policy.js';
import { POLICY_CHECKS } from '../ask/pipeline.js';
import type { Task } from './jobs.js';
import { jobNamed, namesOf } from './jobs.js';

let latest: { id: string; policy: Policy } | undefined;

export default function runTask({ name, input, config, policyId, checks }: Task): unknown {
  if (checks !== namesOf(POLICY_CHECKS)) throw new Error('Sallyport was upgraded while it ran; restart it');
  if (latest?.id !== policyId) latest = { id: policyId, policy: compilePolicy(config) };
  return jobNamed(name).run(latest.policy, input as never, POLICY_CHECKS);
}
