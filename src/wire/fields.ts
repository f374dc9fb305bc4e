/**
 * The parts that schemas of YAML files are built from. Each is plain JSON Schema, which editors
 * read. Under symbols, which they do not see, it also says how typed input becomes a clean value
 * and what else must hold of that value.
 */
import {
  KindGuard,
  type SchemaOptions,
  type Static,
  type TArray,
  type TObject,
  type TProperties,
  type TSchema,
  type TUnsafe,
  Type,
} from '@sinclair/typebox';
import { amountOf } from './amount.js';
import { parseDurationMs } from './duration.js';
import { messageOf } from './errors.js';
import { compileGlob } from './glob.js';
import { type Json, JsonNumber, toPlain } from './json.js';
import { LIMITS } from './limits.js';

export const CLEAN = Symbol('clean');
export const CHECKS = Symbol('checks');
export const VARIANT = Symbol('variant');

/** The keys and list indexes that lead to a place in a file. */
export type Path = readonly (string | number)[];

/** What is wrong with a value, or with the part of it at `at`. It continues a sentence: "must be ...". */
export interface Complaint {
  at?: Path;
  message: string;
  help?: string | undefined;
  level?: 'warning';
}

export interface Field extends TSchema {
  /** Converts typed input. It returns anything that it cannot convert unchanged, for the schema to refuse. */
  [CLEAN]?: (typed: Json) => unknown;
  /** The schema that this particular value must be read with. */
  [VARIANT]?: (typed: Json) => Field | undefined;
  [CHECKS]?: ((value: never, typed?: Json) => Iterable<Complaint>)[];
}

const BOOLEAN_WORDS = new Map([
  ...['true', 'yes', 'on'].map((word) => [word, true] as const),
  ...['false', 'no', 'off'].map((word) => [word, false] as const),
]);

/** Adds a check that JSON Schema cannot express. It runs only on a value of the right shape. */
export function checked<Schema extends Field>(
  schema: Schema,
  check: (value: Static<Schema>, typed?: Json) => Iterable<Complaint>,
): Schema {
  return { ...schema, [CHECKS]: [...(schema[CHECKS] ?? []), check] };
}

export function field<Value>(schema: SchemaOptions, clean: (typed: Json) => unknown): TUnsafe<Value> {
  return Type.Unsafe<Value>({ ...schema, [CLEAN]: clean });
}

/** A mapping that refuses unknown keys. A key with a `default` may be left out of the file. */
export function mapping<Properties extends TProperties>(
  properties: Properties,
  options: SchemaOptions = {},
): TObject<Properties> {
  const schema = Type.Object(properties, { ...options, additionalProperties: false });
  const required = Object.entries(properties)
    .filter(([, property]) => !KindGuard.IsOptional(property) && property.default === undefined)
    .map(([key]) => key);
  return Object.assign(schema, { required });
}

/** A mapping whose other keys depend on the word under `tag`. */
export function tagged<Value>(tag: string, variants: Record<string, Field>): TUnsafe<Value> {
  return Type.Unsafe<Value>({
    type: 'object',
    required: [tag],
    properties: { [tag]: choice(Object.keys(variants), {}) },
    additionalProperties: field({}, toPlain),
    allOf: Object.entries(variants).map(([word, variant]) => ({
      if: { required: [tag], properties: { [tag]: { const: word } } },
      // biome-ignore lint/suspicious/noThenProperty: JSON Schema's own keyword.
      then: variant,
    })),
    [VARIANT]: (typed: Json) => {
      const word = typed instanceof Map ? String(typed.get(tag)).trim().toLowerCase() : '';
      return Object.hasOwn(variants, word) ? variants[word] : undefined;
    },
  });
}

/** A mapping whose keys the user chooses. */
export function dictionary<Item extends TSchema>(
  item: Item,
  options: SchemaOptions,
): TUnsafe<Record<string, Static<Item>>> {
  return Type.Unsafe({ ...options, type: 'object', additionalProperties: item });
}

/** A list, empty by default, in which no two entries share a value for any of `keys`. */
export function distinctList<Item extends TObject>(
  item: Item,
  keys: (keyof Static<Item> & string)[],
  options: SchemaOptions,
): TArray<Item> {
  return checked(Type.Array(item, { ...options, default: [] }), function* (entries) {
    for (const key of keys) {
      const seen = new Set<unknown>();
      for (const [index, entry] of entries.entries()) {
        if (seen.has(entry[key]))
          yield { at: [index, key], message: 'is a duplicate: an earlier entry has the same' };
        if (entry[key] !== undefined) seen.add(entry[key]);
      }
    }
  });
}

export function asText(typed: Json): unknown {
  if (typed instanceof JsonNumber) return typed.literal;
  return typeof typed === 'boolean' ? String(typed) : toPlain(typed);
}

function asTrimmedText(typed: Json): unknown {
  return typeof typed === 'string' ? typed.trim() : asText(typed);
}

export function text(options: SchemaOptions): TUnsafe<string> {
  return field({ type: 'string', minLength: 1, ...options }, asText);
}

/** Text that `accepts` must approve of. Spaces around it are dropped. */
export function formatted(
  options: SchemaOptions,
  accepts: (text: string) => boolean,
  complaint: Complaint,
): TUnsafe<string> {
  const schema = field<string>({ type: 'string', ...options }, asTrimmedText);
  return checked(schema, (value) => (accepts(value) ? [] : [complaint]));
}

/** Syntax from other kinds of pattern, which a glob would silently take for plain text. */
const GLOB_HABITS: [RegExp, Complaint][] = [
  [
    /\{[^{}"]*(?:,|\.\.)[^{}"]*\}|[@+!]\([^()]*\|[^()]*\)/,
    {
      message: 'has alternatives such as `{a,b}`, which a glob here takes for plain text',
      help: 'write one pattern for each, or put `\\` before a bracket that is meant',
    },
  ],
  [
    /[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]/,
    { message: 'holds an invisible character', help: 'type it again' },
  ],
];
const REGEX_LITERAL = /^\/\^.*\/[a-z]*$|^\/.+\$\/[a-z]*$|^\/.+\/(?:i|g|gi|ig)$/s;

/** What is wrong with a glob, or with a pattern that `compile` makes globs of. */
export function globComplaints(
  source: string,
  kind: string,
  compile: (source: string) => unknown = compileGlob,
): Complaint[] {
  const unescaped = source.replace(/\\./gs, '_');
  const habit = GLOB_HABITS.find(([spelling]) => spelling.test(unescaped));
  const complaints = habit ? [habit[1]] : compileComplaints(source, kind, compile);
  if (complaints.length > 0 || !unescaped.includes('[!')) return complaints;
  // An argument's glob follows Go, as in draftcat. There `[!` is valid, so it only earns a warning.
  const level = kind === 'glob' ? 'warning' : undefined;
  const help = 'write `[^`, or `[\\!` for the mark itself';
  return [{ level, message: 'has `[!`, which does not negate here', help }];
}

/** Text that `compile` must not throw on, and that has none of the usual slips of its kind. */
export function pattern(
  kind: 'regex' | 'glob' | 'path pattern',
  compile: (pattern: string) => unknown,
  options: SchemaOptions,
): TUnsafe<string> {
  return checked(text(options), (source) => {
    if (kind !== 'regex') return globComplaints(source, kind, compile);
    if (!REGEX_LITERAL.test(source.replace(/\\./gs, '_'))) return compileComplaints(source, kind, compile);
    const help =
      'leave them out, and start with `(?i)` to ignore case; write `\\/` for a slash that is meant';
    return [{ message: 'is between slashes, which would have to be in the value too', help }];
  });
}

function compileComplaints(source: string, kind: string, compile: (source: string) => unknown): Complaint[] {
  try {
    compile(source);
    return [];
  } catch (error) {
    return [{ message: `is not a valid ${kind}: ${messageOf(error)}` }];
  }
}

export function name(options: SchemaOptions): TUnsafe<string> {
  return field({ type: 'string', minLength: 1, maxLength: LIMITS.nameLength, ...options }, asTrimmedText);
}

export function variable(options: SchemaOptions): TUnsafe<string> {
  return formatted(options, (value) => /^[A-Za-z_]\w*$/.test(value), {
    message: 'must be the name of an environment variable, without `$`',
    help: 'the secret itself goes in the environment, or in `.env` beside this file',
  });
}

export function flag(options: SchemaOptions): TUnsafe<boolean> {
  return field({ type: 'boolean', ...options }, (typed) =>
    typeof typed === 'string' ? (BOOLEAN_WORDS.get(typed.trim().toLowerCase()) ?? typed) : toPlain(typed),
  );
}

export function choice<const Word extends string>(
  words: readonly Word[],
  options: SchemaOptions,
): TUnsafe<Word> {
  return field({ enum: words, ...options }, (typed) =>
    typeof typed === 'string' ? typed.trim().toLowerCase() : toPlain(typed),
  );
}

export function integer(options: SchemaOptions): TUnsafe<number> {
  return field({ type: 'integer', ...options }, (typed) => {
    const exact = typedAmountOf(typed);
    return exact !== undefined && /^-?\d+$/.test(exact) && Number.isSafeInteger(Number(exact))
      ? Number(exact)
      : asText(typed);
  });
}

/** An exact decimal, held as text. */
export function amount(options: SchemaOptions): TUnsafe<string> {
  const schema = field<string>(
    { type: ['number', 'string'], ...options },
    (typed) => typedAmountOf(typed) ?? asText(typed),
  );
  const complaint = {
    message: 'must be a decimal number such as 1200.50',
    help: `no unit or comma, at most ${LIMITS.amountDigits} digits, and an exponent within ±${LIMITS.amountExponent}`,
  };
  return checked(schema, (value) => (amountOf(value) ? [] : [complaint]));
}

function typedAmountOf(typed: Json): string | undefined {
  return amountOf(typeof typed === 'string' ? typed.replace(/(?<=\d)_(?=\d)/g, '') : typed)?.toFixed();
}

/** A duration. It is kept as text, which `durationMs` reads. */
export function duration(options: SchemaOptions): TUnsafe<string> {
  return formatted(
    { type: ['string', 'number'], ...options },
    (value) => parseDurationMs(value) !== undefined,
    {
      message: 'must be a duration with its unit, such as 30s, 10m, 1h30m or 7d',
    },
  );
}

/** The length of a `duration` field that has been validated. */
export function durationMs(value: string): number {
  return parseDurationMs(value) ?? 0;
}
