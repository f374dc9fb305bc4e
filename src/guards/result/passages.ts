import type { Json } from '../../wire/json.js';
import { EMBEDDING_DEPTH, embeddedJson } from './embedded-json.js';

/**
 * A result as texts to scan, so that words split over strings meet again: its values in order, its
 * keys, and for each key that repeats, such as the `text` of content blocks, the values under it.
 */
export function passagesOf(content: Json): string[] {
  const values: string[] = [];
  const columns = new Map<string, string[]>();
  function visit(value: Json, depth: number, column?: string[]): void {
    if (typeof value === 'string') {
      const inner = depth < EMBEDDING_DEPTH ? embeddedJson(value) : undefined;
      if (inner) visit(inner, depth + 1, column);
      else {
        values.push(value);
        column?.push(value);
      }
    } else if (Array.isArray(value)) {
      for (const item of value) visit(item, depth, column);
    } else if (value instanceof Map) {
      for (const [key, item] of value) {
        if (!columns.has(key)) columns.set(key, []);
        visit(item, depth, columns.get(key));
      }
    }
  }
  visit(content, 0);
  const repeated = [...columns.values()].filter(({ length }) => length > 1 && length < values.length);
  return [values, [...columns.keys()], repeated.flat()].map((strings) => strings.join('\n')).filter(Boolean);
}
