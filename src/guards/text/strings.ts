/** Gets the texts out of a JSON value, also where a string holds more JSON. */
import { type Json, JsonNumber } from '../../wire/json.js';
import { parseJson } from '../../wire/parse-json.js';

/** Every string and number literal in a value, in the order written. With `keys`, the keys too. */
export function stringsOf(json: Json, { keys = false }: { keys?: boolean } = {}): string[] {
  const strings: string[] = [];
  function visit(value: Json): void {
    if (typeof value === 'string') strings.push(value);
    else if (value instanceof JsonNumber) strings.push(value.literal);
    else if (Array.isArray(value)) value.forEach(visit);
    else if (value instanceof Map) {
      for (const [key, item] of value) {
        if (keys) strings.push(key);
        visit(item);
      }
    }
  }
  visit(json);
  return strings;
}

/** How many times JSON is looked for inside a string of JSON. Deeper strings are plain text. */
export const EMBEDDING_DEPTH = 3;
/** A failed parse is costly, and shorter text has no structure worth it. */
const SHORTEST_LENGTH = 16;

/** The object or array that this text spells, if it spells one. */
export function embeddedJson(text: string): Json | undefined {
  if (text.length < SHORTEST_LENGTH) return undefined;
  const trimmed = text.trim();
  if (!/^[[{]/.test(trimmed) || !/[\]}]/.test(trimmed.slice(-1))) return undefined;
  return tryParseJson(trimmed);
}

/** The value that this text spells, or nothing if it is not JSON. */
export function tryParseJson(text: string): Json | undefined {
  // Stack traces would be most of the cost of a result with a million strings that are nearly JSON.
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    return parseJson(text);
  } catch {
    return undefined;
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}

/** The strings of a result, where a string that itself holds JSON is read as that JSON. */
export function textsOfResult(content: Json, options: { keys: boolean }): string[] {
  return stringsOf(content, options).flatMap((text) => {
    const inner = /^\s*(?:\{\s*"|\[)/.test(text) && tryParseJson(text);
    return inner ? stringsOf(inner, options) : [text];
  });
}
