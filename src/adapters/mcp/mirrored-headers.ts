import type { IncomingHttpHeaders } from 'node:http';
import { type Json, JsonNumber, type JsonObject } from '../../wire/json.js';
import { at, objectAt, textAt } from './json-path.js';
import { type Message, methodOf, versionOf } from './message.js';

const NAME_FIELDS = new Map([
  ['tools/call', 'name'],
  ['prompts/get', 'name'],
  ['resources/read', 'uri'],
  ['tasks/get', 'taskId'],
  ['tasks/update', 'taskId'],
  ['tasks/cancel', 'taskId'],
]);
const ENCODED = /^=\?base64\?(.*)\?=$/;
const PLAIN = /^[!-~](?:[ -~]*[!-~])?$/;
const DECIMAL = /^-?\d+(?:\.\d+)?$/;

type Mirror = [header: string, value: Json | undefined];

/** The headers in which a request of 2026-07-28 repeats its body. */
export function mirroredHeaders(request: Message, definition?: JsonObject): Record<string, string> {
  const headers: Record<string, string> = {};
  for (const [header, value] of mirrorsOf(request, definition)) {
    const text = textOf(value);
    if (text === undefined) continue;
    const isPlain = PLAIN.test(text) && !ENCODED.test(text);
    headers[header] = isPlain ? text : `=?base64?${Buffer.from(text).toString('base64')}?=`;
  }
  return headers;
}

/** The name of the first mirrored header that is missing or disagrees with the body. */
export function disagreeingHeader(
  headers: IncomingHttpHeaders,
  request: Message,
  definition?: JsonObject,
): string | undefined {
  return mirrorsOf(request, definition).find(([header, value]) => {
    const sent = headers[header]?.toString();
    const encoded = sent?.match(ENCODED)?.[1];
    const text = encoded === undefined ? sent : Buffer.from(encoded, 'base64').toString();
    const isNumber = value instanceof JsonNumber && DECIMAL.test(text ?? '');
    return textOf(isNumber ? new JsonNumber(text ?? '') : text) !== textOf(value);
  })?.[0];
}

function mirrorsOf(request: Message, definition?: JsonObject): Mirror[] {
  const nameField = NAME_FIELDS.get(methodOf(request));
  const mirrors: Mirror[] = [
    ['mcp-protocol-version', versionOf(request)],
    ['mcp-method', methodOf(request)],
  ];
  if (nameField) mirrors.push(['mcp-name', at(request, 'params', nameField)]);
  return [...mirrors, ...declaredIn(at(definition, 'inputSchema'), at(request, 'params', 'arguments'))];
}

function declaredIn(schema: Json | undefined, args: Json | undefined): Mirror[] {
  return [...(objectAt(schema, 'properties') ?? [])].flatMap(([key, property]): Mirror[] => {
    const header = textAt(property, 'x-mcp-header');
    return header
      ? [[`mcp-param-${header.toLowerCase()}`, at(args, key)]]
      : declaredIn(property, at(args, key));
  });
}

function textOf(value: Json | undefined): string | undefined {
  if (typeof value === 'string' || typeof value === 'boolean') return String(value);
  if (!(value instanceof JsonNumber)) return undefined;
  const number = Number(value.literal);
  return Math.abs(number) <= Number.MAX_SAFE_INTEGER ? String(number) : undefined;
}
