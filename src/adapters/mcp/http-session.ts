import type { ServerResponse } from 'node:http';
import type { Json } from '../../wire/json.js';
import { cutShort, isOpen, keepAlive, openEvents, sendEvent, sendJson } from './http-streams.js';
import { at } from './json-path.js';
import { CANCELLED, CODES, errorFor, idOf, isRequest, keyOf, type Message, methodOf } from './message.js';
import { openSession, type ProxySettings } from './session.js';

const IDLE_MS = 30 * 60_000;
const MAX_BACKLOG = 100;

/** The session of one HTTP client of 2025, with a connection to the server and a run of its own. */
export interface HttpSession {
  post(message: Message, response: ServerResponse): void;
  /** Opens the stream for messages that belong to no request. */
  listen(response: ServerResponse): void;
  /** Whether the client has no stream open. */
  isIdle(): boolean;
  lastUsedMs(): number;
  /** Requests that are still open get `reason` as their error. */
  close(reason: string): Promise<void>;
}

export function openHttpSession(settings: ProxySettings, onClose: () => void): HttpSession {
  // In these revisions a dropped stream is not a cancel, so its request stays here until it is answered.
  const requests = new Map<string, { request: Message; response: ServerResponse }>();
  const backlog: Message[] = [];
  let listening: ServerResponse | undefined;
  let lastUsedMs = performance.now();
  const streaming = () => [...requests.values()].filter(({ response }) => isOpen(response));
  const isIdle = (): boolean => !listening && streaming().length === 0;
  const idle = setInterval(() => isIdle() && close('this session has ended'), IDLE_MS).unref();
  const session = openSession(settings, {
    send,
    onServerClose(reason) {
      if (!isClosed) settings.warn(reason);
      void close(reason);
    },
  });
  let isClosed = false;

  /** A server on stdio does not say which request a message belongs to. */
  function streamFor(message: Message, relatedId?: Json): ServerResponse | undefined {
    const related = requests.get(keyOf(relatedId))?.response;
    if (!message.has('method') || (related && isOpen(related))) return related;
    const token = at(message, 'params', 'progressToken');
    const open = streaming();
    const tracked =
      token === undefined
        ? undefined
        : open.find(({ request }) => keyOf(at(request, 'params', '_meta', 'progressToken')) === keyOf(token));
    return tracked?.response ?? open.at(-1)?.response ?? listening;
  }

  function send(message: Message, relatedId?: Json): void {
    const stream = streamFor(message, relatedId);
    if (!message.has('method')) requests.delete(keyOf(relatedId));
    else if (!stream && backlog.length < MAX_BACKLOG) backlog.push(message);
    if (stream) sendEvent(stream, message);
  }

  async function close(reason: string): Promise<void> {
    if (isClosed) return;
    isClosed = true;
    clearInterval(idle);
    onClose();
    await session.close();
    for (const { request, response } of streaming()) sendEvent(response, cutShort(idOf(request), reason));
    listening?.end();
  }

  function touch(): void {
    lastUsedMs = performance.now();
    idle.refresh();
  }

  function hold(response: ServerResponse): void {
    openEvents(response);
    keepAlive(response.on('close', touch));
  }

  function forget(id: Json | undefined): void {
    requests.get(keyOf(id))?.response.end();
    requests.delete(keyOf(id));
  }

  return {
    close,
    isIdle,
    lastUsedMs: () => lastUsedMs,
    post(message, response) {
      const key = keyOf(idOf(message));
      touch();
      if (!isRequest(message)) response.writeHead(202).end();
      else if (requests.has(key))
        return sendJson(
          response,
          400,
          errorFor(null, CODES.invalidRequest, 'a request with this `id` is still open'),
        );
      else {
        requests.set(key, { request: message, response });
        hold(response);
        response.on('close', () => {
          if (!response.writableEnded) session.drop(idOf(message));
        });
      }
      if (methodOf(message) === CANCELLED) forget(at(message, 'params', 'requestId'));
      session.receive(message);
    },
    listen(response) {
      listening?.end();
      listening = response.on('close', () => {
        if (listening === response) listening = undefined;
      });
      hold(response);
      for (const message of backlog.splice(0)) sendEvent(response, message);
    },
  };
}
