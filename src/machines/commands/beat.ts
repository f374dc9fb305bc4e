import { hostname } from 'node:os';
import { type Replica, rosterOf, signRoster } from '../replicas/roster.js';
import type { Supervisor } from '../supervisor.js';

/** Tells the other replicas that this one is alive, and which policy it runs. */
export function beat(supervisor: Supervisor): Promise<{ dissenters: Replica[]; silent: Replica[] }> {
  const self = { id: supervisor.id, host: hostname() };
  return supervisor.runForGate((turn) => {
    const silent = signRoster(turn, self);
    const dissenters = rosterOf(turn.transaction).filter(
      ({ policy }) => policy !== turn.policy.fingerprint(),
    );
    return { dissenters, silent };
  });
}
