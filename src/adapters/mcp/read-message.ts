import { SallyportError } from '../../wire/errors.js';
import { type Json, JsonNumber } from '../../wire/json.js';
import { parseJson } from '../../wire/parse-json.js';
import { quoted } from '../../wire/visible.js';
import { jsonOf, objectAt } from './json-path.js';
import { CODES, errorFor, type Message, methodOf } from './message.js';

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

/** Refuses whatever the proxy and its peer could read in different ways. */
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
