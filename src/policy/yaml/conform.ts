import type { Static } from '@sinclair/typebox';
import { CHECKS, CLEAN, type Complaint, type Field, type Path, VARIANT } from '../../wire/fields.js';
import { type Json, type JsonObject, toPlain } from '../../wire/json.js';
import { describePlace, formatPath, inFileOrder, isError, type Problem, suggest } from './problem.js';
import type { YamlFile } from './read-yaml.js';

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

const NOT_EMPTY = { message: 'must not be empty' };

/** Each keyword of JSON Schema that our schemas use, with what it finds wrong with a value. */
const KEYWORDS: Record<string, (value: unknown, setting: never) => Complaint | Complaint[] | false> = {
  type(value, type: string | string[]) {
    const types = [type].flat();
    return (
      !types.some((each) => hasType(value, each)) && { message: `must be ${TYPE_WORDS[types[0] ?? '']}` }
    );
  },
  enum(value, words: string[]) {
    if (words.includes(value as string)) return false;
    const help = suggest(String(value), words);
    return { message: `must be one of: ${words.join(', ')}`, help: help.endsWith('?') ? help : undefined };
  },
  required: (value, keys: string[]) =>
    isMapping(value) &&
    keys.filter((key) => !Object.hasOwn(value, key)).map((key) => ({ message: `needs \`${key}\`` })),
  minimum: (value, least: number) =>
    typeof value === 'number' && value < least && { message: `must be at least ${least}` },
  maximum: (value, most: number) =>
    typeof value === 'number' && value > most && { message: `must be at most ${most}` },
  minLength: (value, least: number) => typeof value === 'string' && value.length < least && NOT_EMPTY,
  maxLength: (value, most: number) =>
    typeof value === 'string' &&
    [...value].length > most && { message: `must not have more than ${most} characters` },
  minItems: (value, least: number) => Array.isArray(value) && value.length < least && NOT_EMPTY,
  maxItems: (value, most: number) =>
    Array.isArray(value) && value.length > most && { message: `must not have more than ${most} items` },
  minProperties: (value, least: number) => isMapping(value) && Object.keys(value).length < least && NOT_EMPTY,
};
/** These keywords describe a value or lead to its parts. Only editors read `allOf`, which repeats the variants. */
const OTHER_KEYWORDS = new Set(
  '$schema title description default items properties additionalProperties allOf'.split(' '),
);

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
    for (const { path, complaint } of shapeErrors(part.schema, part.value, part.path)) {
      complain(path, complaint);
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
 * `shapeErrors` to refuse: taking it for absent could loosen a rule.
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

/** Checks a value against the keywords of its schema. Compiling a validator would take a quarter of a command's time. */
function* shapeErrors(
  schema: Field,
  value: unknown,
  path: Path,
): Iterable<{ path: Path; complaint: Complaint }> {
  for (const [keyword, setting] of Object.entries(schema)) {
    const check = KEYWORDS[keyword];
    if (!check && !OTHER_KEYWORDS.has(keyword))
      throw new Error(`nothing checks the schema keyword ${keyword}`);
    for (const complaint of [check?.(value, setting as never) || []].flat())
      yield {
        path,
        complaint: value !== null ? complaint : path.length > 0 ? EMPTY : { message: 'is empty' },
      };
  }
  if (Array.isArray(value)) {
    if (schema.items)
      for (const [index, item] of value.entries()) yield* shapeErrors(schema.items, item, [...path, index]);
  } else if (isMapping(value)) {
    for (const [key, item] of Object.entries(value)) {
      const itemSchema = Object.hasOwn(schema.properties ?? {}, key)
        ? schema.properties[key]
        : schema.additionalProperties;
      if (itemSchema && item !== undefined) yield* shapeErrors(itemSchema, item, [...path, key]);
    }
  }
}

function isMapping(value: unknown): value is object {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function hasType(value: unknown, type: string): boolean {
  if (type === 'object') return isMapping(value);
  if (type === 'array') return Array.isArray(value);
  if (type === 'integer') return Number.isInteger(value);
  if (type === 'number') return Number.isFinite(value);
  return type === 'null' ? value === null : typeof value === type;
}
