import { SallyportError } from '../wire/errors.js';
import { type Json, JsonNumber, type JsonObject } from '../wire/json.js';
import { LIMITS } from '../wire/limits.js';
import { parseJson } from '../wire/parse-json.js';
import { canonicalJson, writeJson } from '../wire/write-json.js';

/** The JSON text of arguments. It refuses what JSON would hide from the gate, and yet the tool would get. */
export function argumentsText(args: unknown): string {
  demandVisible(args, 0);
  return writeJson(args);
}

function demandVisible(value: unknown, depth: number): void {
  const refuse = (what: string): never => {
    throw new SallyportError('bad_input', `the arguments hold ${what}, which the gate cannot be shown`);
  };
  if (typeof value === 'number' && !Number.isFinite(value)) refuse(String(value));
  if (typeof value === 'function') refuse('a function');
  if (typeof value !== 'object' || value === null || 'toJSON' in value) return;
  if (depth > LIMITS.jsonDepth) refuse(`a cycle or more than ${LIMITS.jsonDepth} levels`);
  const kind = Object.prototype.toString.call(value).slice('[object '.length, -1);
  if (!['Object', 'Array', 'Map'].includes(kind)) refuse(`a value of type ${kind}`);
  for (const item of value instanceof Map ? value.values() : Object.values(value))
    demandVisible(item, depth + 1);
}

/** The arguments as a guard rewrote them. Those that it left alone keep their type, such as a `Date`. */
export function applyRewrite<Args extends object>(args: Args, rewritten: JsonObject): Args {
  const given = new Map(Object.entries(args));
  const entries = Array.from(rewritten, ([name, json]) => {
    const isUnchanged = canonicalJson(parseJson(writeJson(given.get(name)))) === canonicalJson(json);
    return [name, isUnchanged && given.has(name) ? given.get(name) : valueFrom(json)];
  });
  return Object.fromEntries(entries);
}

/** Plain data, with a bigint for each integer that a double would round. */
function valueFrom(json: Json): unknown {
  if (Array.isArray(json)) return json.map(valueFrom);
  if (json instanceof Map)
    return Object.fromEntries(Array.from(json, ([key, item]) => [key, valueFrom(item)]));
  if (!(json instanceof JsonNumber)) return json;
  const number = Number(json.literal);
  return /^-?\d+$/.test(json.literal) && !Number.isSafeInteger(number) ? BigInt(json.literal) : number;
}
