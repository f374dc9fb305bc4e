import { hash } from 'node:crypto';
import type { Json, JsonObject } from './json.js';
import { parseJson } from './parse-json.js';
import { canonicalJson } from './write-json.js';

export function sha256(text: string): string {
  return `sha256:${hash('sha256', text)}`;
}

/** An `args_hash` or a definition pin. Absent arguments hash as `null`, which differs from `{}`. */
export function hashJson(value: Json): string {
  return sha256(canonicalJson(value));
}

/** The hash that a rule's pin is held against. An empty definition counts as missing, and has none. */
export function definitionHashOf(definition: JsonObject | null | undefined): string | undefined {
  return definition?.size ? hashJson(definition) : undefined;
}

/** Hashes part of a config in canonical form, so that the order of keys in the file does not count. */
export function hashConfig(data: object): string {
  return hashJson(parseJson(JSON.stringify(data)));
}
