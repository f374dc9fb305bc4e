import { setTimeout as sleep } from 'node:timers/promises';
import { Agent, request } from 'undici';
import { messageOf, SallyportError } from '../../wire/errors.js';
import type { JsonObject } from '../../wire/json.js';
import { writeJson } from '../../wire/write-json.js';
import {
  answerIn,
  type Cursor,
  EVENT_STREAM,
  isEventStream,
  leniently,
  type Response,
  readEvents,
  statusError,
  textOf,
} from './http-responses.js';
import { at, textAt } from './json-path.js';
import type { Connect } from './link.js';
import { CANCELLED, idOf, isRequest, keyOf, type Message, methodOf, versionOf } from './message.js';
import { mirroredHeaders } from './mirrored-headers.js';

const RECONNECT_MS = 1000;
const GOODBYE_MS = 1000;

type Headers = Record<string, string>;

/** Speaks Streamable HTTP to a server. Redirects are not followed, because they would carry `fixed` along. */
export function httpUpstream(url: URL, fixed: Headers): Connect {
  return ({ onText, onClose, isWaitingFor }) => {
    // A tool may be silent for as long as it works.
    const dispatcher = new Agent({ headersTimeout: 0, bodyTimeout: 0 });
    const session: Headers = {};
    const open = new Map<string, { request: Message; stream: AbortController }>();
    let handshake: Promise<unknown> = Promise.resolve();

    function call(method: string, headers: Headers, body?: string, signal?: AbortSignal): Promise<Response> {
      return request(url, { method, headers: { ...fixed, ...headers }, body, signal, dispatcher }).catch(
        (error) => {
          throw new SallyportError(
            'unavailable',
            `cannot reach the server at ${url.origin}: ${error.code ?? error.name}`,
          );
        },
      );
    }

    async function reopen({ lastEventId }: Cursor): Promise<Response | undefined> {
      const resume: Headers = lastEventId ? { 'last-event-id': lastEventId } : {};
      const response = await call('GET', { ...session, ...resume, accept: EVENT_STREAM });
      if (isEventStream(response)) return response;
      await response.body.dump();
      return undefined;
    }

    /** Reads the stream of messages that belong to no request, if the server offers one. */
    async function listen(): Promise<void> {
      const cursor: Cursor = { retryMs: RECONNECT_MS };
      while (!dispatcher.destroyed) {
        const response = await reopen(cursor).catch(() => null);
        if (response === undefined) return;
        if (response) await readEvents(response, cursor, onText).catch(() => {});
        await sleep(cursor.retryMs, undefined, { ref: false });
      }
    }

    async function readAnswer(message: Message, first: Response): Promise<void> {
      const id = idOf(message);
      function deliver(text: string): void {
        const isGreeting = methodOf(message) === 'initialize';
        const version = isGreeting ? textAt(leniently(text), 'result', 'protocolVersion') : undefined;
        if (version) session['mcp-protocol-version'] = version;
        onText(text, id);
      }
      if (!isEventStream(first)) return deliver(answerIn(await textOf(first), first, id));

      const cursor: Cursor = { retryMs: RECONNECT_MS };
      for (let response: Response | undefined = first; response; response = await reopen(cursor)) {
        await readEvents(response, cursor, deliver).catch((error) => {
          if (error instanceof SallyportError) throw error;
        });
        if (!cursor.lastEventId) return;
        await sleep(cursor.retryMs, undefined, { ref: false });
        if (!isWaitingFor(id)) return;
      }
    }

    async function post(message: Message, definition?: JsonObject, signal?: AbortSignal): Promise<void> {
      const isStateless = versionOf(message) !== undefined;
      const headers = {
        ...(isStateless ? mirroredHeaders(message, definition) : session),
        'content-type': 'application/json',
        accept: `application/json, ${EVENT_STREAM}`,
      };
      const response = await call('POST', headers, writeJson(message), signal);
      const sessionId = response.headers['mcp-session-id'];
      if (methodOf(message) === 'initialize' && sessionId) session['mcp-session-id'] = String(sessionId);
      if (response.statusCode === 404 && 'mcp-session-id' in headers) onClose('the server ended the session');
      if (isRequest(message)) {
        await readAnswer(message, response);
        throw new SallyportError('unavailable', 'the server closed the request without an answer');
      }
      await response.body.dump();
      if (response.statusCode >= 300) throw statusError(response);
    }

    async function ask(request: Message, definition?: JsonObject): Promise<void> {
      const key = keyOf(idOf(request));
      const stream = new AbortController();
      open.set(key, { request, stream });
      await handshake;
      await post(request, definition, stream.signal).finally(
        () => open.get(key)?.stream === stream && open.delete(key),
      );
    }

    /** From 2026-07-28 on, closing the stream is the cancel. Before, it only frees a connection that no answer will end. */
    async function cancel(notification: Message): Promise<void> {
      const exchange = open.get(keyOf(at(notification, 'params', 'requestId')));
      exchange?.stream.abort();
      if (exchange && !versionOf(exchange.request)) await post(notification);
    }

    return {
      async send(message, definition) {
        if (isRequest(message)) return ask(message, definition);
        if (methodOf(message) === CANCELLED) return cancel(message);
        if (methodOf(message) === 'notifications/initialized') {
          // Separate connections keep no order, and a server may refuse what overtakes this.
          handshake = post(message).then(
            () => void listen(),
            (error) => onClose(messageOf(error)),
          );
          return;
        }
        await handshake;
        await post(message);
      },
      async close() {
        if (session['mcp-session-id'])
          await call('DELETE', session, undefined, AbortSignal.timeout(GOODBYE_MS)).then(
            ({ body }) => body.dump(),
            () => {},
          );
        await dispatcher.destroy();
      },
    };
  };
}
