import { closeSync, openSync, readSync, statSync } from 'node:fs';
import { SallyportError } from '../../wire/errors.js';
import { realPathOf } from '../paths.js';
import { isServed } from './files.js';

/** The header's byte that is 2 in WAL mode, as every store is once it has been opened, and 1 in a backup. */
const WRITE_VERSION_AT = 18;

/** SQLite would replay the log of a crashed store into a backup that was copied over it, and ruin both. */
export function refuseStrayLog(statePath: string): void {
  const path = realPathOf(statePath);
  const hasLog = Boolean(statSync(`${path}-wal`, { throwIfNoEntry: false })?.size);
  // Closing a file drops this process's locks on it, so one that is being served is not opened.
  if (!hasLog || !statSync(path, { throwIfNoEntry: false })?.isFile() || isServed(path)) return;
  const version = Buffer.alloc(1);
  const descriptor = openSync(path, 'r');
  try {
    readSync(descriptor, version, 0, 1, WRITE_VERSION_AT);
  } finally {
    closeSync(descriptor);
  }
  if (version[0] !== 1) return;
  throw new SallyportError(
    'bad_setup',
    `${path}-wal is the log of another store than the one now at ${path}. Both were left untouched. ` +
      'Move the -wal and -shm files away, then try again',
  );
}
