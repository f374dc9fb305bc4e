import { SallyportError } from '../../wire/errors.js';
import { type Json, JsonNumber, type JsonObject, toPlain } from '../../wire/json.js';
import { LIMITS } from '../../wire/limits.js';
import { parseJson } from '../../wire/parse-json.js';
import { quoted } from '../../wire/visible.js';
import { writeJson } from '../../wire/write-json.js';
import { jsonOf, objectAt, textAt } from './json-path.js';

/** One JSON-RPC message, with every field and digit that it came with. */
export type Message = JsonObject;

export const MAX_MESSAGE_BYTES = LIMITS.resultBytes;
export const TOO_LARGE = `a message is larger than the limit of ${MAX_MESSAGE_BYTES} bytes`;
export const PROTOCOL_META = 'io.modelcontextprotocol/';
export const CANCELLED = 'notifications/cancelled';
export const REQUEST_TOKEN = ['params', '_meta', 'progressToken'];
export const PROGRESS_TOKEN = ['params', 'progressToken'];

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

/** The error for a request that the proxy could not finish. Without one, the client would wait out its time-out. */
export function internalError(id: Json, reason: string): Message {
  return errorFor(id, CODES.internalError, `sallyport: ${reason}`);
}

export function idStillOpen(): Message {
  return errorFor(null, CODES.invalidRequest, 'a request with this `id` is still open');
}

export function idOf(message: Message): Json {
  return message.get('id') ?? null;
}

/** A map key for an id. Ids that a peer may take to be equal, such as `1.0` and `1`, get the same key. */
export function keyOf(id: Json | undefined): string {
  return writeJson(id instanceof JsonNumber && !/^-?\d+$/.test(id.literal) ? toPlain(id) : id);
}

/** The method is empty for a response. */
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

const ENVELOPE_KEYS = ['id', 'method', 'params', 'result', 'error'];
const PARAM_KEYS = ['name', 'arguments', 'uri', 'taskId', 'requestState'];

const JUDGED_METHODS = [
  'tools/call',
  'tools/list',
  'prompts/get',
  'resources/read',
  'tasks/get',
  'tasks/result',
  'sampling/createMessage',
];

/** Parses a message, and refuses one that the proxy and its peer could read in different ways. */
export function readMessage(text: string): Message {
  const message = parseJson(text);
  if (Array.isArray(message)) refuse('JSON-RPC batches are not supported');
  if (!(message instanceof Map)) refuse('a message must be a JSON object');
  refuseRespelled(message.keys(), ENVELOPE_KEYS);
  const id = message.get('id');
  const roles = ['method', 'result', 'error'].filter((key) => message.has(key));
  if (roles.length !== 1) refuse('a message must have exactly one of `method`, `result` and `error`');
  if (!message.has('method')) return message;

  if (!methodOf(message)) refuse('`method` must be a string');
  if (id !== undefined && typeof id !== 'string' && !(id instanceof JsonNumber))
    refuse('`id` must be a string or a number');
  if (id === undefined && !methodOf(message).startsWith('notifications/'))
    refuse('a request must have an `id`');
  refuseRespelled([methodOf(message)], JUDGED_METHODS);
  refuseRespelled(objectAt(message, 'params')?.keys() ?? [], PARAM_KEYS);
  return message;
}

/** Go's decoder would take `Arguments` for `arguments`, and so run what the gate never saw. */
function refuseRespelled(words: Iterable<string>, known: string[]): void {
  for (const word of words) {
    const folded = word.trim().toLowerCase().toUpperCase();
    const meant = known.find((name) => name !== word && name.toUpperCase() === folded);
    if (meant) refuse(`${quoted(word)} must be spelled \`${meant}\``);
  }
}

function refuse(problem: string): never {
  throw new SallyportError('bad_input', problem);
}

/** The id of a request or a response that `readMessage` refused, so that nobody is left waiting. */
export function salvage(text: string): { id: Json; isResponse: boolean } | undefined {
  try {
    const { id, method } = JSON.parse(text);
    if (typeof id === 'string' || Number.isSafeInteger(id)) return { id: jsonOf(id), isResponse: !method };
  } catch {
    // Text that is not JSON has no id.
  }
  return undefined;
}

export function refusalOfText(text: string, problem: string): Message {
  const found = salvage(text);
  const code = !found && problem.startsWith('invalid JSON') ? CODES.parseError : CODES.invalidRequest;
  return errorFor(found?.isResponse === false ? found.id : null, code, problem);
}
