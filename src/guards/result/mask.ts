import type { Json, JsonObject } from '../../wire/json.js';
import { encodedRunReplacer } from '../text/encoded-runs.js';
import { EMBEDDING_DEPTH, embeddedJson } from '../text/strings.js';
import { decodedViews } from '../text/views.js';
import type { Span } from './named-secrets.js';
import { isMedia, MASK, maskShapes, maskSpans, opensKey } from './secret-shapes.js';
import { isSecret } from './secret-values.js';

/** Masks one string, given the key that it stands under. */
type Masker = (text: string, key?: string) => string;

const SHORTEST_SHAPE_LENGTH = 8;
const SHORTEST_ENCODED_LENGTH = 20;
/** The first escape in a word. The groups are the word up to the end of that escape, and the rest of it. */
const ESCAPED_WORD = /(?:%[\da-f]{2}|&#|\\[ux][\da-f]{2})(?<=([^\s"'<>]*))([^\s"'<>]*)/gi;
const replaceEncodedRuns = encodedRunReplacer(SHORTEST_ENCODED_LENGTH);
const NAME_FIELD = /^(?:name|key|ParameterKey)$/i;
const VALUE_FIELD = /^(?:value|ParameterValue)$/i;
const BASE64_LINE = /^[A-Za-z0-9+/=]+\s*$/;

/** The content with its credentials masked, or the very same value if it has none. */
export function maskSecrets(content: Json): Json {
  return maskValue(content, masker(0));
}

/** It sees strings in order, because a private key may come as a list of lines, and a name before its value. */
function masker(depth: number): Masker {
  let isInKey = false;
  let lastName = '';
  return (text, key) => {
    if (isInKey && BASE64_LINE.test(text)) return MASK;
    isInKey = opensKey(text);
    if (depth < EMBEDDING_DEPTH && embeddedJson(text)) return maskJsonText(text, masker(depth + 1));
    if (key !== undefined) {
      const name = VALUE_FIELD.test(key) ? lastName : key;
      lastName = NAME_FIELD.test(key) ? text : '';
      if (isSecret(name, text, 'literal')) return MASK;
    }
    return text.length < SHORTEST_SHAPE_LENGTH ? text : maskText(text);
  };
}

function maskText(text: string): string {
  const masked = replaceEncodedRuns(maskShapes(text), (decoded, run) =>
    !isMedia(run) && decodedViews(decoded).views.some(showsSecret) ? MASK : run,
  );
  return maskSpans(masked, escapedSecretsIn(masked));
}

/** The words that show a credential once their escapes are taken off. */
function escapedSecretsIn(text: string): Span[] {
  const spans: Span[] = [];
  for (const { 0: fromEscape, 1: head = '', 2: rest = '', index } of text.matchAll(ESCAPED_WORD)) {
    const word = head + rest;
    const end = index + fromEscape.length;
    if (word.length >= SHORTEST_ENCODED_LENGTH && decodedViews(word).views.slice(1).some(showsSecret))
      spans.push({ start: end - word.length, end });
  }
  return spans;
}

function showsSecret(text: string): boolean {
  return maskShapes(text) !== text;
}

function maskValue(value: Json, mask: Masker, key?: string): Json {
  if (typeof value === 'string') return mask(value, key);
  if (value instanceof Map) return maskObject(value, mask);
  if (!Array.isArray(value)) return value;
  const items = value.map((item) => maskValue(item, mask, key));
  return items.some((item, index) => item !== value[index]) ? items : value;
}

function maskObject(object: JsonObject, mask: Masker): JsonObject {
  const masked: JsonObject = new Map();
  let isChanged = false;
  for (const [key, item] of object) {
    const shownKey = mask(key);
    const shownItem = maskValue(item, mask, key);
    isChanged ||= shownKey !== key || shownItem !== item;
    masked.set(shownKey === key ? key : `${shownKey} ${masked.size}`, shownItem);
  }
  return isChanged ? masked : object;
}

/** Rewrites only the string literals that change, so the layout of valid JSON text is kept. */
function maskJsonText(json: string, mask: Masker): string {
  const keyEnd = /\s*:\s*/y;
  let masked = '';
  let copiedTo = 0;
  let key = { name: '', valueAt: -1 };
  for (let start = json.indexOf('"'); start >= 0; ) {
    let end = start + 1;
    while (json[end] !== '"') end += json[end] === '\\' ? 2 : 1;
    end += 1;
    const spelled = json.slice(start + 1, end - 1);
    const text = spelled.includes('\\') ? (JSON.parse(`"${spelled}"`) as string) : spelled;
    let shown = mask(text, key.valueAt === start ? key.name : undefined);
    keyEnd.lastIndex = end;
    if (keyEnd.test(json)) {
      key = { name: text, valueAt: keyEnd.lastIndex };
      if (shown !== text) shown += ` ${start}`;
    }
    if (shown !== text) {
      masked += json.slice(copiedTo, start) + JSON.stringify(shown);
      copiedTo = end;
    }
    start = json.indexOf('"', end);
  }
  return masked + json.slice(copiedTo);
}
