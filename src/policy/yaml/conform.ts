import type { Static } from '@sinclair/typebox';
import { Ajv, type ErrorObject } from 'ajv';
import { CHECKS, CLEAN, type Complaint, type Field, type Path, VARIANT } from '../../wire/fields.js';
import { type Json, type JsonObject, toPlain } from '../../wire/json.js';
import { pointerSteps } from '../../wire/selector.js';
import {
  childOf,
  describePlace,
  formatPath,
  inFileOrder,
  isError,
  type Problem,
  suggest,
} from './problem.js';
import type { YamlFile } from './read-yaml.js';

// The schemas are our own, and the tests check them. Checking them again would slow every command.
const ajv = new Ajv({
  allErrors: true,
  allowUnionTypes: true,
  verbose: true,
  validateSchema: false,
  meta: false,
  code: { optimize: false },
});
// Only `tagged` uses it. Compiling just the variants that a file has saves every command a quarter second.
ajv.removeKeyword('allOf').addKeyword('allOf');

const TYPE_WORDS: Record<string, string> = {
  object: 'a mapping of `key: value` pairs',
  array: 'a list, such as [a, b]',
  string: 'text',
  boolean: 'true or false',
  integer: 'a whole number',
  number: 'a number',
};
const EMPTY: Complaint = {
  message: 'has no value',
  help: 'give it one or remove it; text that starts with `#` needs quotes',
};

interface Conformed<Value> {
  /** Absent if any problem is an error. */
  value?: Value;
  /** The problems are in the order of the file. */
  problems: Problem[];
  /** The unknown keys that `ignorable` let pass. */
  ignored: Path[];
}

/** What a walk over a file finds beside its value. */
interface Walk {
  unknownKeys: { path: Path; known: string[] }[];
  variants: { path: Path; schema: Field; value: unknown }[];
  checks: { path: Path; run: () => Iterable<Complaint> }[];
}

/** A file as clean, plain data of a schema made of `fields.ts`, or else everything that is wrong with it. */
export function conform<Schema extends Field>(
  schema: Schema,
  file: YamlFile,
  ignorable: (path: Path) => boolean = () => false,
): Conformed<Static<Schema>> {
  if (file.problems.length > 0) return { problems: file.problems, ignored: [] };
  const walk: Walk = { unknownKeys: [], variants: [], checks: [] };
  const value = clean(schema, file.value, [], walk);
  const problems: Problem[] = [];
  const report = (path: Path, message: string, { help, level }: Omit<Complaint, 'message'>): void => {
    problems.push({ level: level ?? 'error', path: formatPath(path), ...file.locate(path), message, help });
  };
  const complain = (path: Path, complaint: Complaint): void =>
    report(path, `${describePlace(file.value, path)} ${complaint.message}`, complaint);

  const ignored: Path[] = [];
  for (const { path, known } of walk.unknownKeys) {
    const [parent, key] = [path.slice(0, -1), String(path.at(-1))];
    if (ignorable(path)) ignored.push(path);
    else {
      const place = parent.length > 0 ? ` in ${describePlace(file.value, parent)}` : '';
      report(path, `unknown key \`${key}\`${place}`, { help: suggest(key, known) });
    }
  }

  /** The places whose checks would meet a value of the wrong shape. */
  const unsound = new Set<string>();
  for (const part of [{ path: [], schema, value }, ...walk.variants]) {
    const validate = ajv.compile(part.schema);
    validate(part.value);
    for (const error of validate.errors ?? []) {
      const path = [
        ...part.path,
        ...pathOf(part.path.reduce<Json | undefined>(childOf, file.value), error.instancePath),
      ];
      complain(path, complaintOf(error));
      for (let length = 0; length <= path.length; length += 1)
        unsound.add(JSON.stringify(path.slice(0, length)));
    }
  }
  for (const { path, run } of walk.checks) {
    if (unsound.has(JSON.stringify(path))) continue;
    for (const complaint of run()) complain([...path, ...(complaint.at ?? [])], complaint);
  }

  problems.sort(inFileOrder);
  return problems.some(isError) ? { problems, ignored } : { value, problems, ignored };
}

/**
 * Only a section or list that is empty by default may be left blank. Any other blank stays null, for
 * ajv to refuse: taking it for absent could loosen a rule.
 */
function clean(schema: Field, typed: Json, path: Path, walk: Walk): unknown {
  if (typed === null && typeof schema.default !== 'object') return null;
  const value = cleanByKind(schema, typed ?? (schema.type === 'array' ? [] : new Map()), path, walk);
  for (const check of schema[CHECKS] ?? [])
    walk.checks.push({ path, run: () => check(value as never, typed) });
  return value;
}

function cleanByKind(schema: Field, typed: Json, path: Path, walk: Walk): unknown {
  const variant = schema[VARIANT]?.(typed);
  if (variant) {
    const value = clean(variant, typed, path, walk);
    walk.variants.push({ path, schema: variant, value });
    return value;
  }
  if (schema[CLEAN]) return schema[CLEAN](typed);
  if (schema.type === 'object' && typed instanceof Map) return cleanMapping(schema, typed, path, walk);
  if (schema.type !== 'array' || !Array.isArray(typed)) return toPlain(typed);
  return typed.map((item, index) => clean(schema.items, item, [...path, index], walk));
}

function cleanMapping(schema: Field, typed: JsonObject, path: Path, walk: Walk): unknown {
  const fields = new Map<string, Field>(Object.entries(schema.properties ?? {}));
  const entries: [string, unknown][] = [];
  for (const [key, item] of typed) {
    const itemSchema: Field | false = fields.get(key) ?? schema.additionalProperties;
    if (itemSchema) entries.push([key, clean(itemSchema, item, [...path, key], walk)]);
    else walk.unknownKeys.push({ path: [...path, key], known: [...fields.keys()] });
  }
  for (const [key, absent] of fields) {
    if (typed.has(key) || absent.default === undefined) continue;
    entries.push([
      key,
      typeof absent.default === 'object' ? clean(absent, null, [...path, key], walk) : absent.default,
    ]);
  }
  return Object.fromEntries(entries);
}

function pathOf(root: Json | undefined, pointer: string): Path {
  let value: Json | undefined = root;
  return pointerSteps(pointer).map((key) => {
    const step = Array.isArray(value) ? Number(key) : key;
    value = childOf(value, step);
    return step;
  });
}

function complaintOf({ keyword, params, data, message, instancePath }: ErrorObject): Complaint {
  if (data === null) return instancePath ? EMPTY : { message: 'is empty' };
  switch (keyword) {
    case 'type':
      return { message: `must be ${TYPE_WORDS[[params.type].flat()[0]]}` };
    case 'enum': {
      const help = suggest(String(data), params.allowedValues);
      return {
        message: `must be one of: ${params.allowedValues.join(', ')}`,
        help: help.endsWith('?') ? help : undefined,
      };
    }
    case 'required':
      return { message: `needs \`${params.missingProperty}\`` };
    case 'minLength':
    case 'minItems':
      return { message: 'must not be empty' };
    case 'minimum':
      return { message: `must be at least ${params.limit}` };
    case 'maximum':
      return { message: `must be at most ${params.limit}` };
    default:
      return { message: message ?? 'is not valid' };
  }
}
