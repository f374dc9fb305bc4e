import { type Json, JsonNumber } from './json.js';
import { unicodeEscape } from './visible.js';

const GO_ESCAPES = /[<>&\u2028\u2029]/g;

/** The text that is hashed, byte for byte what Go's `json.Marshal` writes with `json.Number`. */
export function canonicalJson(value: Json): string {
  return escapeAsGo(sorted(value));
}

/** JSON text with the characters escaped that Go escapes and JavaScript does not. */
export function escapeAsGo(json: string): string {
  return json.replace(GO_ESCAPES, unicodeEscape);
}

function sorted(value: Json): string {
  if (typeof value === 'string') return JSON.stringify(value.toWellFormed());
  if (value instanceof JsonNumber) return value.literal;
  if (Array.isArray(value)) return `[${value.map(sorted).join(',')}]`;
  if (!(value instanceof Map)) return String(value);
  const entries = [...value].sort(([left], [right]) => byCodePoint(left, right));
  return `{${entries.map(([key, item]) => `${sorted(key)}:${sorted(item)}`).join(',')}}`;
}

/** The order of UTF-8 bytes. JavaScript's own order puts U+10000 before U+E000. */
export function byCodePoint(left: string, right: string): number {
  let at = 0;
  while (at < left.length && left.charCodeAt(at) === right.charCodeAt(at)) at += 1;
  return (left.codePointAt(at) ?? -1) - (right.codePointAt(at) ?? -1);
}

/** Valid JSON that `writeJson` copies as it stands. */
export class JsonText {
  constructor(readonly text: string) {}
}

/** `JSON.stringify` for data that may hold exact `Json` values or bigints at any depth. */
export function writeJson(value: unknown, indent = ''): string {
  return write(value, indent, indent && '\n');
}

function write(value: unknown, indent: string, margin: string): string {
  if (value instanceof JsonNumber) return value.literal;
  if (value instanceof JsonText) return value.text;
  if (typeof value === 'bigint') return String(value);
  if (typeof value !== 'object' || value === null) return JSON.stringify(value) ?? 'null';
  if ('toJSON' in value && typeof value.toJSON === 'function') return write(value.toJSON(), indent, margin);
  if (value instanceof String || value instanceof Number || value instanceof Boolean)
    return JSON.stringify(value);

  const inner = margin + indent;
  const body = (items: string[]): string => (items.length ? inner + items.join(`,${inner}`) + margin : '');
  if (Array.isArray(value)) return `[${body(Array.from(value, (item) => write(item, indent, inner)))}]`;
  const members = (value instanceof Map ? [...value] : Object.entries(value))
    .filter(([, item]) => item !== undefined && typeof item !== 'function')
    .map(([key, item]) => `${JSON.stringify(String(key))}:${indent && ' '}${write(item, indent, inner)}`);
  return `{${body(members)}}`;
}
