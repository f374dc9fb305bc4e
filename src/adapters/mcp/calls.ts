import { randomUUID } from 'node:crypto';
import { report } from '../../client/gated-call.js';
import type { Permitted } from '../../client/permit.js';
import { hashJson } from '../../wire/hash.js';
import type { Json, JsonObject } from '../../wire/json.js';
import { quoted } from '../../wire/visible.js';
import { type Catalog, gateName, isPinned, isReserved, luresOf, nameOf, toolOfMethod } from './catalog.js';
import { at, objectAt, textAt, withValue } from './json-path.js';
import type { RunningCalls, Tasks } from './late-results.js';
import { type Link, remember } from './link.js';
import { type Message, methodOf, versionOf } from './message.js';
import type { Ask, PermitSettings, Permits, Waiting } from './permits.js';
import { type ScreenSampling, screenInputRequests } from './permits.js';
import { admittedReply, refusal, withoutContent } from './results.js';

/** The fields of `params` that say what each gated request does. */
const SUBJECTS = new Map([
  ['tools/call', ['name', 'arguments']],
  ['prompts/get', ['name', 'arguments']],
  ['resources/read', ['uri']],
]);
const NO_CONTINUATION =
  'Sallyport refused this call: its `requestState` is unknown, was used before, or belongs to another call.';
const DEFINITION_CHANGED =
  "Sallyport refused this call, so it did not run: the tool's definition is pinned, and the server no longer lists the one that was checked.";

class DefinitionChanged extends Error {}

interface Parts extends PermitSettings {
  link: Link;
  catalog: Catalog;
  permits: Permits;
  running: RunningCalls;
  tasks: Tasks;
  screen: ScreenSampling;
}

/** A request that may go to the server. */
interface Released {
  permit: Permitted;
  definition?: JsonObject;
  /** Whether the call waited for a person, in this request or an earlier one. */
  hasWaited: boolean;
  /** The state that the server returned in the previous round. */
  requestState?: Json;
}

export function isGated(request: Message): boolean {
  return SUBJECTS.has(methodOf(request));
}

/** Takes a gated request through ask, consume, the server and result admission. */
export function gatedCaller(parts: Parts): (request: Message, waiting: Waiting) => Promise<Message> {
  const { gate, server, link, catalog, permits, running, tasks, screen } = parts;
  const continuations = new Map<string, Released & { callHash: string }>();

  async function askOf(request: Message): Promise<Ask | string> {
    if (methodOf(request) !== 'tools/call')
      return { tool: gateName(server, toolOfMethod(methodOf(request))), args: subjectOf(request) };
    const name = textAt(request, 'params', 'name');
    if (!name || isReserved(name))
      return `Sallyport refused this call: no tool may be named ${quoted(name ?? '')}.`;
    const definition = await catalog.definitionFor(request);
    const policy = definition ? undefined : await gate.tools().catch(() => undefined);
    const lures = policy ? luresOf(server, policy) : [];
    const tool = lures.find((lure) => lure.name === name)?.tool ?? gateName(server, name);
    return { tool, args: at(request, 'params', 'arguments'), definition };
  }

  async function release(request: Message, waiting: Waiting): Promise<Released | string> {
    const ask = await askOf(request);
    if (typeof ask === 'string') return ask;
    let hasWaited = false;
    function onRejoin(): void {
      hasWaited = true;
    }
    function onPending(): void {
      hasWaited = true;
      waiting.onPending?.();
    }
    const permit = await permits.obtain(ask, { ...waiting, onPending, onRejoin });
    return typeof permit === 'string' ? permit : { permit, definition: ask.definition, hasWaited };
  }

  /** The client gets a single-use ticket in place of the server's state, so it cannot run the call twice. */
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

  /** Checks a pinned definition again, because the server may have changed it since the gate decided. */
  async function checkPin(request: Message, { permit, definition }: Released): Promise<void> {
    if (!definition) return;
    const now = await catalog.definitionFor(request);
    if (hashJson(now ?? null) === hashJson(definition)) return;
    const tool = gateName(server, nameOf(definition));
    const policy = await gate.tools().catch(() => undefined);
    if (policy && !isPinned(tool, policy)) return;
    await report(gate, permit, 'failed');
    throw new DefinitionChanged();
  }

  async function run(request: Message, released: Released, waiting: Waiting): Promise<Message> {
    const { permit, definition, hasWaited } = released;
    const beforeResend = (): Promise<void> => checkPin(request, released);
    let response: Message;
    try {
      if (hasWaited) await checkPin(request, released);
      const options = { signal: waiting.signal, definition, beforeResend };
      response = await link.request(outgoing(request, released), options);
    } catch (error) {
      if (error instanceof DefinitionChanged) return refusal(request, DEFINITION_CHANGED);
      throw error;
    }
    if (versionOf(request) && at(response, 'result', 'resultType') === 'input_required')
      return suspend({ ...released, hasWaited: false }, request, response, waiting);
    if (tasks.adopt(permit, request, response, definition)) return withoutContent(response);
    return admittedReply(gate, permit, request, response, definition);
  }

  return async (request, waiting) => {
    const isContinued = at(request, 'params', 'requestState') !== undefined;
    // Only plain tool calls are kept for a retry. A task has its own late result, and a read can be repeated.
    const isCollectable =
      !isContinued && methodOf(request) === 'tools/call' && !at(request, 'params', 'task');
    const collected = isCollectable && running.collect(callHashOf(request), request, waiting);
    if (collected) return collected;

    const released = isContinued ? resume(request) : await release(request, waiting);
    if (typeof released === 'string') return refusal(request, released);
    if (!isCollectable || !released.hasWaited) return run(request, released, waiting);
    return running.start(callHashOf(request), request, waiting, (signal) =>
      run(request, released, { signal }),
    );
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
