import type { Answer } from '../../wire/answer.js';
import { type ActionAddress, hasLapsed, reach } from '../actions.js';
import { resolveAction } from '../aliases.js';
import { answerFor } from '../replies.js';
import { contextOf } from '../snapshots.js';
import type { Supervisor } from '../supervisor.js';

/** How an action stands. It takes a turn only when there is an expiry or a damaged snapshot to record. */
export async function poll(supervisor: Supervisor, address: ActionAddress): Promise<Answer> {
  const { found, nowMs } = await supervisor.store.read((view) => ({
    found: resolveAction(view, address.actionId),
    nowMs: view.nowMs,
  }));
  const stored = reach(found, address);
  const context = contextOf(stored);
  const action = context && { ...stored, context };
  if (action && !hasLapsed(supervisor.policy, action, nowMs)) return answerFor(action);
  return supervisor.runWith(address, (_, current) => answerFor(current));
}
