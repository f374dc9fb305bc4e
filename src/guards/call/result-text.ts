import type { Json } from '../../wire/json.js';
import { parseJson } from '../../wire/parse-json.js';
import { stringsOf } from '../text/strings.js';

/** The strings of a result, where a string that itself holds JSON is read as that JSON. */
export function textsOfResult(content: Json, options: { keys: boolean }): string[] {
  return stringsOf(content, options).flatMap((text) => {
    const inner = embeddedJsonOf(text);
    return inner ? stringsOf(inner, options) : [text];
  });
}

function embeddedJsonOf(text: string): Json | undefined {
  if (!/^\s*(?:\{\s*"|\[)/.test(text)) return undefined;
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}
