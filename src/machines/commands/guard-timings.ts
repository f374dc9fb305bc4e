import type { GuardTiming } from '../../wire/guard-timing.js';
import type { Supervisor } from '../supervisor.js';
import { timingsOf } from '../watchdog.js';

export async function guardTimings(supervisor: Supervisor): Promise<GuardTiming[]> {
  return timingsOf(supervisor);
}
