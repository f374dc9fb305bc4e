import type { Json } from '../../wire/json.js';
import { parseJson } from '../../wire/parse-json.js';

/** How many times JSON is looked for inside a string of JSON. Deeper strings are plain text. */
export const EMBEDDING_DEPTH = 3;
/** A failed parse is costly, and shorter text has no structure worth it. */
const SHORTEST_LENGTH = 16;

/** The object or array that this text spells, if it spells one. */
export function embeddedJson(text: string): Json | undefined {
  if (text.length < SHORTEST_LENGTH) return undefined;
  const trimmed = text.trim();
  if (!/^[[{]/.test(trimmed) || !/[\]}]/.test(trimmed.slice(-1))) return undefined;
  // Stack traces would be most of the cost of a result with a million strings that are nearly JSON.
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    return parseJson(trimmed);
  } catch {
    return undefined;
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}
