import type { Static, TObject, TSchema } from '@sinclair/typebox';
import { Ajv, type ErrorObject } from 'ajv';
import { SallyportError } from '../wire/errors.js';
import { type Json, JsonNumber, type JsonObject } from '../wire/json.js';
import { parseJson } from '../wire/parse-json.js';
import { REQUEST_FORMATS } from '../wire/requests.js';
import { quoted } from '../wire/visible.js';

// The schemas are our own, so checking them against the meta-schema would only slow every start.
const ajv = new Ajv({
  formats: REQUEST_FORMATS,
  keywords: ['x-expected'],
  verbose: true,
  meta: false,
  validateSchema: false,
});
const utf8 = new TextDecoder('utf-8', { fatal: true });

export function parseBody(bytes: Uint8Array, isOptional = false): JsonObject {
  if (bytes.length === 0) return isOptional ? new Map() : refuse('the body is empty; send a JSON object');
  const body = parseJson(decode(bytes));
  return body instanceof Map ? body : refuse('the body must be a JSON object');
}

function decode(bytes: Uint8Array): string {
  try {
    return utf8.decode(bytes);
  } catch {
    return refuse('the body is not valid UTF-8');
  }
}

/**
 * Checks the fields of a body or a query as clients written for Go's decoder send them: names in any
 * case, and `null` or `""` for absent. Values inside a field, and a field of no type, stay exact `Json`.
 */
export function compileEnvelope<Schema extends TObject>(
  schema: Schema,
): (fields: Iterable<[string, Json]>) => Static<Schema> {
  const validate = ajv.compile<Static<Schema>>(schema);
  const properties = new Map(Object.entries(schema.properties));

  return (fields) => {
    const envelope: Record<string, unknown> = {};
    for (const [key, value] of fields) {
      const name = key.toLowerCase();
      const property = properties.get(name);
      if (!property) {
        if (schema.additionalProperties !== false) continue;
        refuse(`unknown field ${quoted(key)}; the fields are ${[...properties.keys()].join(', ')}`);
      }
      if (name in envelope) refuse(`duplicate field ${quoted(key)}: names match in any letter case`);
      envelope[name] = fieldValue(value, property);
    }
    return validate(envelope) ? envelope : refuse(validate.errors?.map(explain).join('; ') ?? '');
  };
}

function fieldValue(value: Json, property: TSchema): unknown {
  if (property.type === undefined) return value;
  if (value instanceof JsonNumber) return Number(value.literal);
  if (typeof value !== 'string' || property.type !== 'string') return value ?? undefined;
  return ('enum' in property ? value.trim().toLowerCase() : value) || undefined;
}

function explain({ keyword, params, instancePath, parentSchema }: ErrorObject): string {
  if (keyword === 'required') return `\`${params.missingProperty}\` is required`;
  return `\`${instancePath.slice(1)}\` must be ${parentSchema?.['x-expected']}`;
}

function refuse(problem: string): never {
  throw new SallyportError('bad_input', problem);
}
