import { hostname } from 'node:os';
import type { View } from '../../store/store.js';
import { messageOf } from '../../wire/errors.js';
import { contextOf, findAction, hasExpired, step } from '../actions.js';
import { keptCall } from '../approvals/kept-calls.js';
import type { Supervisor } from '../supervisor.js';
import { leaveRoster, type Replica, rosterOf, signRoster } from './roster.js';
import { startRounds } from './rounds.js';

const BEAT_MS = 1000;

/** Keeps this replica on the roster, and acts on what the others do. Returns the way to leave. */
export function startMembership(supervisor: Supervisor): () => Promise<void> {
  const warn = (message: string): void => supervisor.publish({ type: 'fault', message, isWarning: true });
  let reported = '';
  let hasFailed = false;

  async function round(): Promise<void> {
    const { dissenters, silent } = await beat(supervisor);
    for (const replica of silent) warn(`replica ${nameOf(replica)} has fallen silent, and counts as stopped`);
    const differing = dissenters.map(nameOf).join(', ');
    if (differing === reported) return;
    if (differing) warn(`the policy of this replica differs from that of ${differing}`);
    else await closeStranded(supervisor);
    reported = differing;
  }

  const stop = startRounds(BEAT_MS, async () => {
    try {
      await round();
      hasFailed = false;
    } catch (error) {
      if (!hasFailed) warn(`cannot report to the other replicas: ${messageOf(error)}`);
      hasFailed = true;
    }
    return BEAT_MS;
  });
  return async () => {
    await stop();
    // If the store cannot be reached, the others notice the silence.
    await supervisor.write((turn) => leaveRoster(turn, supervisor.id)).catch(() => {});
  };
}

function nameOf({ id, host }: Replica): string {
  return `${id} on ${host}`;
}

/** Tells the other replicas that this one is alive, and which policy it runs. */
export function beat(supervisor: Supervisor): Promise<{ dissenters: Replica[]; silent: Replica[] }> {
  const self = { id: supervisor.id, host: hostname() };
  return supervisor.write((turn) => {
    const silent = signRoster(turn, self);
    const dissenters = rosterOf(turn.transaction).filter(
      ({ policy }) => policy !== turn.policy.fingerprint(),
    );
    return { dissenters, silent };
  });
}

const STRANDED_PAGE = 100;

/**
 * Closes the prompts that no replica can decide, because their policy or their arguments are gone, and says
 * how many. It looks before it locks, so the prompts that stay hold nobody up.
 */
export async function closeStranded(supervisor: Supervisor): Promise<number> {
  const { store } = supervisor;
  const actionIds = await store.read((view) => view.pendingActionIds());
  let closed = 0;
  for (let start = 0; start < actionIds.length; start += STRANDED_PAGE) {
    const page = actionIds.slice(start, start + STRANDED_PAGE);
    const stranded = await store.read((view) => page.filter((id) => isStranded(supervisor, view, id)));
    if (stranded.length === 0) continue;
    closed += await supervisor.write((turn) => {
      for (const actionId of stranded) {
        const action = findAction(turn, actionId);
        if (action?.state === 'pending' && !keptCall(turn.transaction, turn.vault, actionId))
          step(turn, action, { type: 'interrupt' });
      }
      return turn.events.length;
    });
  }
  return closed;
}

function isStranded({ policy, vault }: Supervisor, view: View, actionId: string): boolean {
  const stored = view.action(actionId);
  const call = keptCall(view, vault, actionId);
  if (stored?.state !== 'pending') return false;
  const context = contextOf(stored);
  return !call || !context || hasExpired(policy, { ...stored, context }, view);
}
