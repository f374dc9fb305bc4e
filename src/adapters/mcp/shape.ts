import type { Json, JsonObject } from '../../wire/json.js';
import { writeJson } from '../../wire/write-json.js';
import { at, jsonOf, textAt, withValue } from './json-path.js';
import type { MediaView } from './media.js';
import { breaksSchema } from './output-schema.js';

/** A client refuses a result in which one of these has been cut. */
const VERBATIM = ['type', 'role', 'resultType'];
const STRUCTURED = 'structuredContent';
export const STRUCTURE_LOST =
  'The call ran. This result is marked as an error only because the gate had to leave out its structured copy.';

/** What the guards left of `original`, in a form that a client accepts, if there is one. */
export async function restored(
  original: Json,
  shown: Json,
  { withMedia }: MediaView,
  outputSchema?: JsonObject,
): Promise<Json | undefined> {
  const intact: Intact = (before, after) =>
    before !== undefined && after !== undefined && hasShapeOf(before, after)
      ? withMedia(before, after)
      : undefined;
  const result = intact(original, shown) ?? rebuiltToolResult(original, shown, intact);
  const [before, after] = [at(original, STRUCTURED), at(result, STRUCTURED)];
  if (before === undefined || !(result instanceof Map)) return result;
  const isAccepted =
    after !== undefined &&
    (!outputSchema ||
      writeJson(before) === writeJson(after) ||
      !(await breaksSchema(outputSchema, before, after)));
  return isAccepted ? result : withoutStructure(result, at(shown, STRUCTURED));
}

export function textBlock(text: string): Json {
  return jsonOf({ type: 'text', text });
}

/** A part of the result with its media back, if the guards changed only its text. */
type Intact = (original: Json | undefined, shown: Json | undefined) => Json | undefined;

/** A cut leaves bare notes among the blocks, such as `[9 more cut]`. They become text, as does a broken block. */
function rebuiltToolResult(original: Json, shown: Json, intact: Intact): Json | undefined {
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
  return result;
}

/**
 * Clients insist on structured content that fits the tool's schema, unless the result is an error and has none.
 * What the guards left of it becomes text, unless the text holds it already.
 */
function withoutStructure(result: JsonObject, left: Json | undefined): JsonObject {
  const given = result.get('content');
  const blocks = Array.isArray(given) ? given : [];
  const copy = left === undefined ? [] : [writeJson(left)];
  const texts = copy.filter((text) => !blocks.some((block) => textAt(block, 'text') === text));
  const notes = result.get('isError') === true ? [] : [STRUCTURE_LOST];
  return withValue(result, [STRUCTURED], undefined)
    .set('content', [...blocks, ...[...notes, ...texts].map(textBlock)])
    .set('isError', true);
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
