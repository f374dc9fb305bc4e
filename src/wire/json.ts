/** A JSON number as it was written. A double would merge 9007199254740993 with its neighbour. */
export class JsonNumber {
  constructor(readonly literal: string) {}
}

/** A map, so that no key (`__proto__`, `constructor`) is special and none is inherited. */
export type JsonObject = Map<string, Json>;

export type Json = null | boolean | string | JsonNumber | Json[] | JsonObject;

/** The value as `JSON.parse` would give it. Numbers are rounded to doubles. */
export function toPlain(value: Json): unknown {
  if (value instanceof JsonNumber) return Number(value.literal);
  if (Array.isArray(value)) return value.map(toPlain);
  if (value instanceof Map)
    return Object.fromEntries(Array.from(value, ([key, item]) => [key, toPlain(item)]));
  return value;
}
