import { readFileSync } from 'node:fs';
import { messageOf, SallyportError } from '../wire/errors.js';

/** A UTF-8 file that a user wrote, less any byte order mark. `bytes` are those of one already read. */
export function readText(path: string, bytes?: Uint8Array): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes ?? readFileSync(path));
  } catch (cause) {
    const problem = cause instanceof TypeError ? 'it is not UTF-8 text; save it as UTF-8' : messageOf(cause);
    throw new SallyportError('bad_setup', `cannot read ${path}: ${problem}`, { cause });
  }
}
