import type { Json } from './json.js';
import { writeJson } from './write-json.js';

/** Writes one argument a line. Nested values are not indented, since that could multiply their size. */
export function argumentLines(args: Json, ifEmpty: string): string[] {
  if (!(args instanceof Map) || args.size === 0) return [ifEmpty];
  return Array.from(args, ([key, value]) => `${JSON.stringify(key)}: ${writeJson(value)}`);
}
