import type { Config } from '../../policy/config-schema.js';
import { compilePolicy } from '../../policy/policy.js';
import { findAction } from '../actions.js';
import { recordChange } from '../receipts.js';
import type { Supervisor } from '../supervisor.js';

/** Puts another policy in force, whole or not at all. Says how many open prompts it closed. */
export async function reload(
  supervisor: Supervisor,
  { config, by }: { config: Config; by: string },
): Promise<{ closedPrompts: number }> {
  const policy = compilePolicy(config);
  const modules = await supervisor.startModules(policy);
  try {
    await supervisor.runForGate((turn) =>
      recordChange(turn, { decision: 'reload', reason: 'config reloaded', operator: by }),
    );
  } catch (error) {
    modules.close();
    throw error;
  }
  supervisor.modules?.close();
  supervisor.modules = modules;
  supervisor.policy = policy;
  const closing = supervisor.runForGate((turn) => {
    const prompts = turn.transaction.pendingActionIds().map((actionId) => findAction(turn, actionId));
    return prompts.filter((action) => action?.state !== 'pending').length;
  });
  // The policy is in force either way, and a prompt that it outdates is also closed when next touched.
  return { closedPrompts: await closing.catch(() => 0) };
}
