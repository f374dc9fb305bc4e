/** Reads and copies exact JSON by paths of keys. */
import { type Json, JsonNumber, type JsonObject } from '../../wire/json.js';
import { parseJson } from '../../wire/parse-json.js';
import { writeJson } from '../../wire/write-json.js';

export function at(value: Json | undefined, ...path: string[]): Json | undefined {
  return path.reduce((inner, key) => (inner instanceof Map ? inner.get(key) : undefined), value);
}

export function textAt(value: Json | undefined, ...path: string[]): string | undefined {
  const found = at(value, ...path);
  return typeof found === 'string' ? found : undefined;
}

export function numberAt(value: Json | undefined, ...path: string[]): number | undefined {
  const found = at(value, ...path);
  return found instanceof JsonNumber ? Number(found.literal) : undefined;
}

export function objectAt(value: Json | undefined, ...path: string[]): JsonObject | undefined {
  const found = at(value, ...path);
  return found instanceof Map ? found : undefined;
}

/** A copy with this value at the path, or with nothing there. */
export function withValue(object: JsonObject, path: string[], value: Json | undefined): JsonObject {
  const [key = '', ...rest] = path;
  const item = rest.length > 0 ? withValue(objectAt(object, key) ?? new Map(), rest, value) : value;
  const copy = new Map(object);
  if (item === undefined) copy.delete(key);
  else copy.set(key, item);
  return copy;
}

export function jsonOf(value: unknown): Json {
  return parseJson(writeJson(value), { maxDepth: Number.POSITIVE_INFINITY });
}
