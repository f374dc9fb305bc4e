import { messageOf } from '../../wire/errors.js';
import { beat } from '../commands/beat.js';
import { startRounds } from '../rounds.js';
import type { Supervisor } from '../supervisor.js';
import { leaveRoster, type Replica } from './roster.js';
import { closeStranded } from './stranded.js';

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
    await supervisor.runForGate((turn) => leaveRoster(turn, supervisor.id)).catch(() => {});
  };
}

function nameOf({ id, host }: Replica): string {
  return `${id} on ${host}`;
}
