import { hash } from 'node:crypto';
import type { Json } from './json.js';
import { canonicalJson } from './write-json.js';

export function sha256(text: string): string {
  return `sha256:${hash('sha256', text)}`;
}

/** An `args_hash` or a definition pin. Absent arguments hash as `null`, which differs from `{}`. */
export function hashJson(value: Json): string {
  return sha256(canonicalJson(value));
}
