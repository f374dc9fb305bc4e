import { clockOf } from '../../store/clock.js';
import type { StoredAction } from '../../store/store.js';
import { isOpen } from '../actions.js';
import { ALIASES } from '../aliases.js';
import { countAction } from '../census.js';
import { dropKeptCall } from '../kept-calls.js';
import { dropFromActivity } from '../runs/activity.js';
import { BATCH, type Stage, shelfStage } from './stage.js';

function isOver({ state, askedAtMs, history }: StoredAction, beforeMs: number): boolean {
  return !isOpen(state) && askedAtMs < beforeMs && history.every(({ atMs }) => atMs < beforeMs);
}

/** Before their actions: an alias left behind would resolve to whichever call took that id next. */
export const pruneAliases = shelfStage(ALIASES, ({ transaction }, [actionId, { joinedId }], beforeMs) => {
  const joined = transaction.action(joinedId);
  if (!joined || isOver(joined, beforeMs)) transaction.delete(ALIASES, actionId);
});

export const pruneActions: Stage = async (supervisor, { beforeMs, after }) => {
  const { actions, cursor } = await supervisor.store.actions({ first: 'oldest', after, limit: BATCH });
  // In the order of the asks, whatever their dates: one that a wrong clock dated early waits for those before it.
  const firstYoung = await supervisor.store.read((view) =>
    actions.findIndex((action) => {
      const askedAtMs = action.askedAtMs + Math.max(0, (action.setBackMs ?? 0) - clockOf(view).setBackMs);
      return askedAtMs >= beforeMs && action.askedAtMs <= view.nowMs;
    }),
  );
  const old = firstYoung < 0 ? actions : actions.slice(0, firstYoung);
  if (old.length === 0) return { beforeMs };
  await supervisor.runForGate(({ transaction }) => {
    for (const { binding } of old) {
      const action = transaction.action(binding.actionId);
      if (!action || !isOver(action, beforeMs)) continue;
      transaction.deleteAction(binding.actionId);
      countAction(transaction, action, action.state, -1);
      dropKeptCall(transaction, binding.actionId);
      if (binding.runId) dropFromActivity(transaction, action);
    }
  });
  return { beforeMs, after: firstYoung < 0 ? cursor : undefined };
};

/** An action that stays needs its receipts, the totals that it may refund, and its run. */
export const spareWhatActionsNeed: Stage = async ({ store }, { beforeMs }) => {
  const { actions } = await store.actions({ first: 'oldest', limit: BATCH });
  return { beforeMs: Math.min(beforeMs, ...actions.map(({ askedAtMs }) => askedAtMs)) };
};
