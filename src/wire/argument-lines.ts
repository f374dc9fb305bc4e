import type { Json } from './json.js';
import { writeJson } from './write-json.js';

/** For a human, one argument a line. Indenting deeper would let a nested value multiply its size. */
export function argumentLines(args: Json, ifEmpty: string): string[] {
  if (!(args instanceof Map) || args.size === 0) return [ifEmpty];
  return Array.from(args, ([key, value]) => `${JSON.stringify(key)}: ${writeJson(value)}`);
}
