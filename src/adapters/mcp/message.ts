import { type Json, JsonNumber, type JsonObject, toPlain } from '../../wire/json.js';
import { LIMITS } from '../../wire/limits.js';
import { writeJson } from '../../wire/write-json.js';
import { jsonOf, textAt } from './json-path.js';

/** One JSON-RPC message, with every field and digit that it came with. */
export type Message = JsonObject;

export const MAX_MESSAGE_BYTES = LIMITS.resultBytes;
export const TOO_LARGE = `a message is larger than the limit of ${MAX_MESSAGE_BYTES} bytes`;
export const PROTOCOL_META = 'io.modelcontextprotocol/';
export const CANCELLED = 'notifications/cancelled';

export const CODES = {
  parseError: -32700,
  invalidRequest: -32600,
  methodNotFound: -32601,
  internalError: -32603,
  /** Outside the range that JSON-RPC and MCP reserve. */
  refused: -31000,
  headerMismatch: -32020,
  missingCapability: -32021,
  unsupportedVersion: -32022,
} as const;

export function messageFrom(fields: object): Message {
  return jsonOf({ jsonrpc: '2.0', ...fields }) as Message;
}

export function errorFor(id: Json, code: number, message: string): Message {
  return messageFrom({ id, error: { code, message } });
}

export function idOf(message: Message): Json {
  return message.get('id') ?? null;
}

/** Equal for the ids that a peer may take to be equal, such as `1.0` and `1`. */
export function keyOf(id: Json | undefined): string {
  return writeJson(id instanceof JsonNumber && !/^-?\d+$/.test(id.literal) ? toPlain(id) : id);
}

/** Empty for a response. */
export function methodOf(message: Message): string {
  return textAt(message, 'method') ?? '';
}

export function isRequest(message: Message): boolean {
  return message.has('method') && message.has('id');
}

/** From 2026-07-28 on, each request names its protocol version. Earlier ones have none. */
export function versionOf(request: Message): string | undefined {
  return textAt(request, 'params', '_meta', `${PROTOCOL_META}protocolVersion`);
}
