import { CommanderError } from 'commander';
import { SallyportError } from '../wire/errors.js';
import { visibleLines } from '../wire/visible.js';

const FAILED = 1;
const MISUSED = 2;

/** Tells the user of an expected failure, and gives the exit code. Anything else is a bug, and keeps its stack. */
export function reportFailure(error: unknown): number {
  // Commander has already printed its message, or the help that was asked for.
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : MISUSED;
  if (!(error instanceof SallyportError)) throw error;
  process.stderr.write(`${visibleLines(error.message)}\n`);
  return error.code === 'bad_input' ? MISUSED : FAILED;
}
