import type { Json, JsonObject } from '../../wire/json.js';
import { writeJson } from '../../wire/write-json.js';
import { at, jsonOf, textAt, withValue } from './json-path.js';

/** A client refuses a result in which one of these has been cut. */
const VERBATIM = ['type', 'role', 'resultType', 'blob'];
const STRUCTURE_LOST =
  'The call ran. This result is marked as an error only because the gate had to leave out its structured copy.';

/** What the guards left of `withoutMedia(original)`, in a form that a client accepts, if there is one. */
export function restored(original: Json, shown: Json): Json | undefined {
  return intact(original, shown) ?? rebuiltToolResult(original, shown);
}

export function textBlock(text: string): Json {
  return jsonOf({ type: 'text', text });
}

function intact(original: Json | undefined, shown: Json | undefined): Json | undefined {
  if (original === undefined || shown === undefined) return undefined;
  return hasShapeOf(original, shown) ? withMedia(original, shown) : undefined;
}

/** A cut leaves bare notes among the blocks, such as `[9 more cut]`. They become text, as does a broken block. */
function rebuiltToolResult(original: Json, shown: Json): Json | undefined {
  const [blocks, kept] = [at(original, 'content'), at(shown, 'content')];
  if (!(original instanceof Map && Array.isArray(blocks) && Array.isArray(kept))) return undefined;
  const content = kept.map(
    (block, index) =>
      intact(blocks[index], block) ?? textBlock(typeof block === 'string' ? block : writeJson(block)),
  );
  let result: JsonObject = new Map([['content', content]]);
  for (const [key, value] of original) {
    const isFlag =
      typeof value === 'boolean' ? key === 'isError' : key === 'resultType' && value === 'complete';
    if (key !== 'content') result = withValue(result, [key], isFlag ? value : intact(value, at(shown, key)));
  }
  if (original.has('structuredContent') === result.has('structuredContent') || result.get('isError') === true)
    return result;
  // Clients insist on the structured content of a tool that declares some, unless the result is an error.
  return result.set('content', [...content, textBlock(STRUCTURE_LOST)]).set('isError', true);
}

/** Pictures and sound are no text to a guard, and one that cut them would break them. */
function isMedia(value: JsonObject): boolean {
  const type = textAt(value, 'type');
  const isBlock = (type === 'image' || type === 'audio') && textAt(value, 'mimeType')?.startsWith(`${type}/`);
  return isBlock === true && /^[A-Za-z0-9+/]+={0,2}$/.test(textAt(value, 'data') ?? '');
}

export function withoutMedia(value: Json): Json {
  if (Array.isArray(value)) return value.map(withoutMedia);
  if (!(value instanceof Map)) return value;
  if (isMedia(value)) return new Map(value).set('data', '');
  // The model reads structured content as text, whatever it looks like.
  return new Map(
    [...value].map(([key, item]) => [key, key === 'structuredContent' ? item : withoutMedia(item)]),
  );
}

function withMedia(original: Json | undefined, shown: Json): Json {
  if (Array.isArray(original) && Array.isArray(shown))
    return shown.map((item, index) => withMedia(original[index], item));
  if (!(original instanceof Map && shown instanceof Map)) return shown;
  if (isMedia(original) && shown.get('data') === '')
    return new Map(shown).set('data', at(original, 'data') ?? '');
  return new Map([...shown].map(([key, item]) => [key, withMedia(original.get(key), item)]));
}

/** Whether only text has changed. A cut may also drop members, after which no client would accept the result. */
function hasShapeOf(original: Json, shown: Json | undefined): boolean {
  if (Array.isArray(original))
    return (
      Array.isArray(shown) &&
      shown.length === original.length &&
      original.every((item, index) => hasShapeOf(item, shown[index]))
    );
  if (original instanceof Map)
    return (
      shown instanceof Map &&
      shown.size === original.size &&
      VERBATIM.every((key) => textAt(shown, key) === textAt(original, key)) &&
      [...original].every(([key, item]) => hasShapeOf(item, shown.get(key)))
    );
  return typeof shown === typeof original;
}
