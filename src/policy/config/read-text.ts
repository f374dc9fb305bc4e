import { readFileSync } from 'node:fs';
import { type ErrorCode, messageOf, SallyportError } from '../../wire/errors.js';

/** Reads a UTF-8 file without its byte order mark. Pass `bytes` if the file has been read already. */
export function readText(path: string, bytes?: Uint8Array): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes ?? readFileSync(path));
  } catch (cause) {
    throw readFailure('bad_setup', path, cause);
  }
}

/** A `TypeError` is how a fatal `TextDecoder` refuses its bytes. */
export function readFailure(code: ErrorCode, name: string, cause: unknown): SallyportError {
  const problem = cause instanceof TypeError ? 'it is not UTF-8 text; save it as UTF-8' : messageOf(cause);
  return new SallyportError(code, `cannot read ${name}: ${problem}`, { cause });
}
