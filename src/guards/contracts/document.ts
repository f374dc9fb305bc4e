/** `gatekeeper.contract/1` documents. Unlike YAML, they get no leeway in types or letter case. */
import { messageOf, SallyportError } from '../../wire/errors.js';
import { CHECKS, type Field, mapping, type Path, VARIANT } from '../../wire/fields.js';
import { type Json, JsonNumber, type JsonObject } from '../../wire/json.js';
import { parseJson } from '../../wire/parse-json.js';
import { quoted } from '../../wire/visible.js';
import { type CodedComplaint, type Contract, ContractListSchema } from './contract.js';
import { word } from './predicate.js';

export const SCHEMA = 'gatekeeper.contract/1';
const MOST_DOCUMENT_BYTES = 1024 * 1024;
const MOST_DEPTH = 32;

export interface ContractDocument {
  schema: typeof SCHEMA;
  contracts: Contract[];
}

const DocumentSchema = mapping({ schema: word([SCHEMA]), contracts: ContractListSchema });
const UNKNOWN_WORD_CODES: Record<string, string> = {
  schema: 'unsupported_schema',
  kind: 'unknown_predicate_kind',
  dialect: 'unknown_shell_dialect',
};

/** All of the document, or an error with a code and a JSON path. No error holds a value. */
export function parseDocument(text: string): ContractDocument {
  refuseOversize(Buffer.byteLength(text));
  return read(DocumentSchema, jsonOf(text), []) as ContractDocument;
}

export function refuseOversize(bytes: number): void {
  if (bytes > MOST_DOCUMENT_BYTES) refuse('payload_too_large', [], 'the document is larger than 1 MiB');
}

function jsonOf(text: string): Json {
  try {
    return parseJson(text, { maxDepth: MOST_DEPTH });
  } catch (error) {
    const [, position, problem = ''] = /position (\d+): (.*)/s.exec(messageOf(error)) ?? [];
    const before = text.slice(0, Number(position));
    const code = problem.startsWith('duplicate key') ? 'duplicate_property' : 'invalid_json';
    const cause = habitAt(before, text.charAt(before.length)) ?? problem;
    return refuse(code, pathAfter(before), `${cause}, on line ${before.split(/\r\n?|\n/).length}`);
  }
}

/** Names what other formats allow and JSON does not. */
function habitAt(before: string, next: string): string | undefined {
  if (next === '/' || next === '#') return 'JSON has no comments';
  return /[\]}]/.test(next) && before.trimEnd().endsWith(',') ? 'JSON allows no trailing comma' : undefined;
}

/** The place that a reader has reached after this sound beginning of a document. */
function pathAfter(beginning: string): Path {
  const steps: (string | number | undefined)[] = [];
  for (const [token] of beginning.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"?|[[\]{},]/g)) {
    const last = steps.at(-1);
    if (token === '{' || token === '[') steps.push(token === '[' ? 0 : undefined);
    else if (token === '}' || token === ']') steps.pop();
    else if (token === ',') steps.splice(-1, 1, typeof last === 'number' ? last + 1 : undefined);
    else if (last === undefined) steps.splice(-1, 1, ...(steps.length > 0 ? [token.slice(1, -1)] : []));
  }
  return steps.filter((step) => step !== undefined);
}

function read(schema: Field, typed: Json, path: Path): unknown {
  const value = readByType(schema, typed, path);
  for (const check of schema[CHECKS] ?? []) {
    const [complaint]: CodedComplaint[] = [...check(value as never)];
    if (complaint)
      refuse(complaint.code ?? 'invalid_value', [...path, ...(complaint.at ?? [])], complaint.message);
  }
  return value;
}

function readByType(schema: Field, typed: Json, path: Path): unknown {
  const { type } = schema;
  if (type === 'object' && typed instanceof Map) return readObject(schema, typed, path);
  if (type === 'array' && Array.isArray(typed)) return readArray(schema, typed, path);
  if (type === 'string' && typeof typed === 'string') return readString(schema, typed, path);
  if (type === 'integer' && typed instanceof JsonNumber) return readInteger(schema, typed, path);
  if (type === 'boolean' && typeof typed === 'boolean') return typed;
  return refuse('property_type', path, `must be a JSON ${type}`);
}

function readObject(schema: Field, typed: JsonObject, path: Path): object {
  const fields = new Map<string, Field>(Object.entries(schema.properties));
  // A wrong `schema` or `kind` explains every other fault, so it is reported first.
  for (const [key, { enum: words }] of fields)
    if (words && typed.has(key)) read(fields.get(key) as Field, typed.get(key) ?? null, [...path, key]);
  const variant = schema[VARIANT]?.(typed);
  if (variant) return readObject(variant, typed, path);

  const unknown = [...typed.keys()].find((key) => !fields.has(key));
  if (unknown !== undefined && !schema.additionalProperties)
    refuse('unknown_property', [...path, unknown], `is not one of: ${[...fields.keys()].join(', ')}`);
  const entries = [...fields].flatMap(([key, field]) => {
    const item = typed.get(key);
    if (item !== undefined) return [[key, read(field, item, [...path, key])]];
    return schema.required.includes(key) ? refuse('missing_property', [...path, key], 'is required') : [];
  });
  return Object.fromEntries(entries);
}

function readArray({ items, minItems, maxItems }: Field, typed: Json[], path: Path): unknown[] {
  if (typed.length < minItems || typed.length > maxItems)
    refuse('count_limit', path, `must have ${minItems} to ${maxItems} items`);
  return typed.map((item, index) => read(items, item, [...path, index]));
}

function readString({ enum: words, maxLength }: Field, typed: string, path: Path): string {
  if (words && !words.includes(typed))
    refuse(UNKNOWN_WORD_CODES[String(path.at(-1))] ?? 'invalid_value', path, `must be ${words.join(' or ')}`);
  const text = typed.trim();
  if (text === '') refuse('invalid_value', path, 'must not be blank');
  if (text.length > maxLength) refuse('length_limit', path, `must have at most ${maxLength} characters`);
  return text;
}

function readInteger({ minimum, maximum }: Field, { literal }: JsonNumber, path: Path): number {
  const value = Number(literal);
  if (!/^\d+$/.test(literal) || value < minimum || value > maximum)
    refuse('invalid_value', path, `must be from ${minimum} to ${maximum}, in plain digits`);
  return value;
}

function refuse(code: string, path: Path, problem: string): never {
  const steps = path.map((step) => {
    if (typeof step === 'number') return `[${step}]`;
    return /^[\w$]{1,64}$/.test(step) ? `.${step}` : `[${quoted(step)}]`;
  });
  throw new SallyportError('bad_setup', `${code} at $${steps.join('')}: ${problem}`);
}
