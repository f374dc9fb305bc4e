import type { Answer } from '../../wire/answer.js';
import { type ActionAddress, hasLapsed, reach } from '../actions.js';
import { resolveAction } from '../aliases.js';
import { answerFor } from '../replies.js';
import { contextOf } from '../snapshots.js';
import type { Supervisor } from '../supervisor.js';

/** How an action stands. It takes a turn only when there is an expiry or a damaged snapshot to record. */
export async function poll(supervisor: Supervisor, address: ActionAddress): Promise<Answer> {
  const { found, answer } = await supervisor.store.read((view) => {
    const stored = resolveAction(view, address.actionId);
    const context = stored && contextOf(stored);
    const action = stored && context && { ...stored, context };
    const isCurrent = action && !hasLapsed(supervisor.policy, action, view);
    return { found: stored, answer: isCurrent ? answerFor(action) : undefined };
  });
  reach(found, address);
  return answer ?? supervisor.runWith(address, (_, current) => answerFor(current));
}
