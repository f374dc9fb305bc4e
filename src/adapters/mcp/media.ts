/** Keeps base64 away from the guards, which would take a run of it for a key, or cut it, and so break it. */
import { isUtf8 } from 'node:buffer';
import type { Json, JsonObject } from '../../wire/json.js';
import { textAt } from './json-path.js';

const BASE64 = /^[A-Za-z0-9+/\r\n]+={0,2}\s*$/;
const PAYLOAD_KEYS = ['data', 'blob'];

export interface MediaView {
  /** The content as the guards are to see it. A payload is empty there, or decoded if it is a text file. */
  readable: Json;
  /** Puts the payloads back into what the guards left of `original`, which is the content or a part of it. */
  withMedia(original: Json | undefined, shown: Json): Json;
}

export function mediaView(content: Json): MediaView {
  const standIns = new Map(payloadsIn(content));
  // Structured content may repeat a payload, as the filesystem server's does.
  const standInFor = (key: string, item: Json | undefined): string | undefined =>
    PAYLOAD_KEYS.includes(key) && typeof item === 'string' ? standIns.get(item) : undefined;

  function withoutMedia(value: Json): Json {
    if (Array.isArray(value)) return value.map(withoutMedia);
    if (!(value instanceof Map)) return value;
    return new Map([...value].map(([key, item]) => [key, standInFor(key, item) ?? withoutMedia(item)]));
  }

  function withMedia(original: Json | undefined, shown: Json): Json {
    if (Array.isArray(original) && Array.isArray(shown))
      return shown.map((item, index) => withMedia(original[index], item));
    if (!(original instanceof Map && shown instanceof Map)) return shown;
    return new Map(
      [...shown].map(([key, item]) => {
        const before = original.get(key) ?? null;
        const standIn = standInFor(key, before);
        if (standIn === undefined || typeof item !== 'string') return [key, withMedia(before, item)];
        return [key, item === standIn ? before : Buffer.from(item).toString('base64')];
      }),
    );
  }

  return { readable: withoutMedia(content), withMedia };
}

/** Each payload, with the text that stands in for it. */
function* payloadsIn(value: Json): Generator<[string, string]> {
  if (Array.isArray(value)) for (const item of value) yield* payloadsIn(item);
  if (!(value instanceof Map)) return;
  const payload = payloadOf(value);
  if (payload !== undefined && BASE64.test(payload)) {
    const isMedia = /^(image|audio)\//i.test(textAt(value, 'mimeType') ?? '');
    const bytes = Buffer.from(isMedia ? '' : payload, 'base64');
    yield [payload, isUtf8(bytes) ? bytes.toString() : ''];
  }
  // The model reads structured content as text, whatever it looks like.
  for (const [key, item] of value) if (key !== 'structuredContent') yield* payloadsIn(item);
}

function payloadOf(block: JsonObject): string | undefined {
  if (['image', 'audio'].includes(textAt(block, 'type') ?? '')) return textAt(block, 'data');
  return block.has('uri') ? textAt(block, 'blob') : undefined;
}
