import { randomUUID } from 'node:crypto';
import type { Permitted } from '../../client/permit.js';
import { hashJson } from '../../wire/hash.js';
import type { Json, JsonObject } from '../../wire/json.js';
import { quoted } from '../../wire/visible.js';
import type { Catalog } from './catalog.js';
import { at, objectAt, textAt, withValue } from './json-path.js';
import type { Link } from './link.js';
import { type Message, methodOf, versionOf } from './message.js';
import { gateName, isReserved, toolOfMethod } from './names.js';
import { luresOf } from './offer.js';
import type { Ask, PermitSettings, Permits, Waiting } from './permits.js';
import { remember } from './recent.js';
import { admittedReply, refusal, withoutContent } from './replies.js';
import { type ScreenSampling, screenInputRequests } from './sampling.js';
import type { Tasks } from './tasks.js';

/** The fields of `params` that say what each gated request does. */
const SUBJECTS = new Map([
  ['tools/call', ['name', 'arguments']],
  ['prompts/get', ['name', 'arguments']],
  ['resources/read', ['uri']],
]);
const NO_CONTINUATION =
  'Sallyport refused this call: its `requestState` is unknown, was used before, or belongs to another call.';

interface Parts extends PermitSettings {
  link: Link;
  catalog: Catalog;
  permits: Permits;
  tasks: Tasks;
  screen: ScreenSampling;
}

/** A request that may go to the server. */
interface Released {
  permit: Permitted;
  definition?: JsonObject;
  /** The server's own, from the round before. */
  requestState?: Json;
}

export function isGated(request: Message): boolean {
  return SUBJECTS.has(methodOf(request));
}

/** Takes a gated request through ask, consume, the server and result admission. */
export function gatedCaller(parts: Parts): (request: Message, waiting: Waiting) => Promise<Message> {
  const { gate, server, link, catalog, permits, tasks, screen } = parts;
  const continuations = new Map<string, Released & { callHash: string }>();

  async function askOf(request: Message): Promise<Ask | string> {
    if (methodOf(request) !== 'tools/call')
      return { tool: gateName(server, toolOfMethod(methodOf(request))), args: subjectOf(request) };
    const name = textAt(request, 'params', 'name');
    if (!name || isReserved(name))
      return `Sallyport refused this call: no tool may be named ${quoted(name ?? '')}.`;
    const definition = await catalog.definitionFor(request);
    const lures = definition
      ? []
      : await gate.tools().then(
          (policy) => luresOf(server, policy),
          () => [],
        );
    const tool = lures.find((lure) => lure.name === name)?.tool ?? gateName(server, name);
    return { tool, args: at(request, 'params', 'arguments'), definition };
  }

  async function release(request: Message, waiting: Waiting): Promise<Released | string> {
    const ask = await askOf(request);
    if (typeof ask === 'string') return ask;
    const permit = await permits.obtain(ask, waiting);
    return typeof permit === 'string' ? permit : { permit, definition: ask.definition };
  }

  /** The client only ever holds our ticket, so it cannot replay the server's state for a second execution. */
  function resume(request: Message): Released | string {
    const ticket = textAt(request, 'params', 'requestState') ?? '';
    const continuation = continuations.get(ticket);
    if (continuation?.callHash !== callHashOf(request)) return NO_CONTINUATION;
    continuations.delete(ticket);
    return continuation;
  }

  async function suspend(
    released: Released,
    request: Message,
    response: Message,
    waiting: Waiting,
  ): Promise<Message> {
    const screened = await screenInputRequests(screen, objectAt(response, 'result') ?? new Map(), waiting);
    if (typeof screened === 'string') {
      await gate.complete(released.permit, 'failed');
      return refusal(request, `The server's request to prompt the model was stopped. ${screened}`);
    }
    const ticket = randomUUID();
    const requestState = screened.get('requestState');
    remember(continuations, ticket, { ...released, requestState, callHash: callHashOf(request) });
    return withoutContent(withValue(response, ['result'], withValue(screened, ['requestState'], ticket)));
  }

  return async (request, waiting) => {
    const isRetry = at(request, 'params', 'requestState') !== undefined;
    const released = isRetry ? resume(request) : await release(request, waiting);
    if (typeof released === 'string') return refusal(request, released);

    const { permit, definition } = released;
    const response = await link.request(outgoing(request, released), { signal: waiting.signal, definition });
    if (versionOf(request) && at(response, 'result', 'resultType') === 'input_required')
      return suspend(released, request, response, waiting);
    if (tasks.adopt(permit, request, response)) return withoutContent(response);
    return admittedReply(gate, permit, request, response);
  };
}

function subjectOf(request: Message): JsonObject {
  const fields = SUBJECTS.get(methodOf(request));
  return new Map([...(objectAt(request, 'params') ?? [])].filter(([key]) => fields?.includes(key)));
}

function callHashOf(request: Message): string {
  return hashJson([methodOf(request), subjectOf(request)]);
}

function outgoing(request: Message, { permit: { rewrittenArgs }, requestState }: Released): Message {
  const resumed = withValue(request, ['params', 'requestState'], requestState);
  if (!rewrittenArgs) return resumed;
  if (methodOf(request) === 'tools/call') return withValue(resumed, ['params', 'arguments'], rewrittenArgs);
  const fields = SUBJECTS.get(methodOf(request)) ?? [];
  return fields.reduce((copy, key) => withValue(copy, ['params', key], rewrittenArgs.get(key)), resumed);
}
