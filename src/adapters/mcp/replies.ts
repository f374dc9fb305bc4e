import type { GateClient } from '../../client/gate-client.js';
import { noteForModel, type Permitted } from '../../client/permit.js';
import type { JsonObject } from '../../wire/json.js';
import { admit } from './admit.js';
import { at, numberAt, objectAt, withValue } from './json-path.js';
import { CODES, errorFor, idOf, type Message, messageFrom, methodOf, versionOf } from './message.js';
import { STRUCTURE_LOST, textBlock } from './shape.js';

/** A refusal in the form that reaches the model: an error result for a tool, else a JSON-RPC error. */
export function refusal(request: Message, text: string): Message {
  if (methodOf(request) !== 'tools/call' || at(request, 'params', 'task'))
    return errorFor(idOf(request), CODES.refused, text);
  return toolText(request, text, true);
}

/** The server's final answer to a request, as the model may see it. */
export async function admittedReply(
  gate: GateClient,
  permit: Permitted,
  request: Message,
  response: Message,
  definition?: JsonObject,
): Promise<Message> {
  const part = response.has('error') ? 'error' : 'result';
  const isError = part === 'error' || at(response, 'result', 'isError') === true;
  const admitted = await admit(
    gate,
    permit,
    response.get(part) ?? null,
    isError,
    objectAt(definition, 'outputSchema'),
  );
  if ('content' in admitted) return withNote(withValue(response, [part], admitted.content), permit);

  const { text, isWithheld } = admitted;
  if (part === 'error')
    return errorFor(idOf(request), numberAt(response, 'error', 'code') ?? CODES.refused, text);
  if (methodOf(request) === 'tools/call') {
    // Clients insist on the structured content of a tool that declares some, unless the result is an error.
    const losesStructure =
      !isError && !isWithheld && at(response, 'result', 'structuredContent') !== undefined;
    const reply = toolText(request, text, isError || isWithheld || losesStructure);
    return withNote(losesStructure ? withText(reply, STRUCTURE_LOST) : reply, permit);
  }
  if (isWithheld) return refusal(request, text);
  return methodOf(request) === 'resources/read'
    ? resultFor(
        request,
        { contents: [{ uri: at(request, 'params', 'uri'), text }] },
        { ttlMs: 0, cacheScope: 'private' },
      )
    : resultFor(request, { messages: [{ role: 'user', content: { type: 'text', text } }] });
}

function toolText(request: Message, text: string, isError: boolean): Message {
  return resultFor(request, { content: [{ type: 'text', text }], isError });
}

function resultFor(request: Message, result: object, since2026: object = {}): Message {
  const required = versionOf(request) ? { resultType: 'complete', ...since2026 } : {};
  return messageFrom({ id: idOf(request), result: { ...result, ...required } });
}

function withNote(reply: Message, { note }: Permitted): Message {
  return note ? withText(reply, noteForModel(note)) : reply;
}

/** Adds a last block to a tool's result. */
export function withText(reply: Message, text: string): Message {
  const content = at(reply, 'result', 'content');
  if (!Array.isArray(content)) return reply;
  return withValue(reply, ['result', 'content'], [...content, textBlock(text)]);
}

/** A reply that only says "not yet" passes no result guard, so it may carry nothing that a client would show. */
export function withoutContent(response: Message): Message {
  return ['content', 'structuredContent', 'contents', 'messages'].reduce(
    (reply, key) => withValue(reply, ['result', key], undefined),
    response,
  );
}
