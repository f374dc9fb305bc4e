/** Gets from a result as it was reported to the data in it. */
import type { Json, JsonObject } from '../../wire/json.js';
import { parseJson } from '../../wire/parse-json.js';
import { parseStrictYaml } from './strict-yaml.js';

const ENVELOPE_KEYS = ['content', 'structuredContent', 'isError', '_meta'];
const BLOCK_KEYS = ['type', 'text', 'annotations', '_meta'];

/** What is inside an MCP result or a list of its text blocks. Anything else is its own one body. */
export function bodiesOf(content: Json): Json[] {
  const envelope = isEnvelope(content) ? content : undefined;
  const structured = envelope?.get('structuredContent');
  if (structured) return [structured];
  const blocks = envelope?.get('content') ?? content;
  const isText = Array.isArray(blocks) && blocks.length > 0 && blocks.every(isTextBlock);
  return isText ? blocks.map((block) => block.get('text') ?? null) : [content];
}

export function saysError(content: Json): boolean {
  return content instanceof Map && content.get('isError') === true;
}

/** Text is parsed once. A string inside the data is never parsed again, so it cannot pose as fields. */
export function dataOf(body: Json): Json | undefined {
  if (typeof body !== 'string') return body;
  try {
    return parseJson(body);
  } catch {
    return parseStrictYaml(body);
  }
}

function isEnvelope(json: Json): json is JsonObject {
  return hasOnly(json, ENVELOPE_KEYS) && Array.isArray(json.get('content'));
}

/** With any other key it is a record of the tool's own, such as a chat message, and its text is not data. */
function isTextBlock(json: Json): json is JsonObject {
  return hasOnly(json, BLOCK_KEYS) && json.get('type') === 'text';
}

function hasOnly(json: Json, keys: string[]): json is JsonObject {
  return json instanceof Map && [...json.keys()].every((key) => keys.includes(key));
}
