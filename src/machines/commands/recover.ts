import type { Origin } from '../../store/backup-mark.js';
import { type Loss, type Recovery, recoverFrom } from '../recovery/recover.js';
import { type Salvage, takeOver } from '../recovery/salvage.js';
import type { Supervisor } from '../supervisor.js';

/** Freezes a restored store, and closes what was open in it. */
export function recover(
  supervisor: Supervisor,
  { origin, loss }: { origin: Origin; loss?: Loss },
): Promise<Recovery> {
  return supervisor.runForGate((turn) => recoverFrom(turn, origin, loss));
}

export function salvage(supervisor: Supervisor, page: Salvage): Promise<void> {
  return supervisor.runForGate((turn) => takeOver(turn, page));
}
