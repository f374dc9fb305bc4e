import type { GateClient } from '../../client/gate-client.js';
import type { Permitted } from '../../client/permit.js';
import { messageOf } from '../../wire/errors.js';
import { hashJson } from '../../wire/hash.js';
import type { Json, JsonObject } from '../../wire/json.js';
import { writeJson } from '../../wire/write-json.js';
import { at, textAt } from './message.js';

/** What the model may see: the content in its own shape, or only text. */
export type Admitted = { content: Json } | { text: string; isWithheld: boolean };

const STOP = 'This run has been stopped. Make no further tool calls.';

/** Has the gate judge what a permit brought back, in one piece so that every copy is masked, and reports the outcome. */
export async function admit(
  gate: GateClient,
  permit: Permitted,
  content: Json,
  isError: boolean,
): Promise<Admitted> {
  const admitted = await judge(gate, permit, content, isError).catch((error) => ({
    text: `The call ran, but its result is withheld because the gate could not check it: ${messageOf(error)}`,
    isWithheld: true,
  }));
  // The model must learn what happened even if the receipt cannot: the gate then shows the outcome as unreported.
  await gate
    .complete(permit, isError ? 'failed' : 'succeeded', { resultHash: hashJson(content) })
    .catch(() => {});
  return admitted;
}

async function judge(
  gate: GateClient,
  permit: Permitted,
  content: Json,
  isError: boolean,
): Promise<Admitted> {
  const readable = withoutMedia(content);
  const { verdict, exactContent: shown, terminate } = await gate.result(permit, readable, { isError });
  if (verdict === 'allow') return { content };
  if (verdict === 'redact' && hasShapeOf(readable, shown)) return { content: withMedia(content, shown) };
  const text = typeof shown === 'string' ? shown : writeJson(shown);
  return { text: terminate ? `${text}\n${STOP}` : text, isWithheld: verdict === 'block' };
}

/** Pictures and sound are no text to a guard, and one that cut them would break them. */
function isMedia(value: JsonObject): boolean {
  const type = textAt(value, 'type');
  const isBlock = (type === 'image' || type === 'audio') && textAt(value, 'mimeType')?.startsWith(`${type}/`);
  return isBlock === true && /^[A-Za-z0-9+/]+={0,2}$/.test(textAt(value, 'data') ?? '');
}

function withoutMedia(value: Json): Json {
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
      textAt(shown, 'blob') === textAt(original, 'blob') &&
      [...original].every(([key, item]) => hasShapeOf(item, shown.get(key)))
    );
  return typeof shown === typeof original;
}
