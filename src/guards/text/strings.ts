import { type Json, JsonNumber } from '../../wire/json.js';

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
