import { messageOf, SallyportError } from '../../wire/errors.js';
import type { JsonObject } from '../../wire/json.js';
import { parseJson } from '../../wire/parse-json.js';

/** An exact JSON object from a flag or a file, which `source` names. Any failure is a usage error. */
export function objectFrom(source: string, read: () => string): JsonObject | null {
  try {
    const value = parseJson(read());
    if (value === null || value instanceof Map) return value;
  } catch (cause) {
    throw new SallyportError('bad_input', `${source}: ${messageOf(cause)}`, { cause });
  }
  throw new SallyportError('bad_input', `${source} must be a JSON object`);
}
