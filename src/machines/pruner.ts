import { messageOf } from '../wire/errors.js';
import { type Pass, prune } from './commands/prune.js';
import { startRounds } from './rounds.js';
import type { Supervisor } from './supervisor.js';

const FIRST_PASS_MS = 1000;
const BETWEEN_PASSES_MS = 60 * 60_000;
const BETWEEN_BATCHES_MS = 10;

/** Applies `state.retention` soon after the start, and then hourly. Returns the way to stop it. */
export function startPruner(supervisor: Supervisor): () => Promise<void> {
  let pass: Pass | undefined;
  return startRounds(FIRST_PASS_MS, async () => {
    pass = await prune(supervisor, pass).catch((error: unknown) => {
      supervisor.publish({ type: 'fault', message: `pruning failed: ${messageOf(error)}` });
      return undefined;
    });
    return pass ? BETWEEN_BATCHES_MS : BETWEEN_PASSES_MS;
  });
}
