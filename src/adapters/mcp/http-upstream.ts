import { setTimeout as sleep } from 'node:timers/promises';
import { createParser } from 'eventsource-parser';
import { Agent, type Dispatcher, request } from 'undici';
import { messageOf, SallyportError } from '../../wire/errors.js';
import type { Json, JsonObject } from '../../wire/json.js';
import { writeJson } from '../../wire/write-json.js';
import type { Connect } from './link.js';
import {
  at,
  CANCELLED,
  idOf,
  isRequest,
  keyOf,
  MAX_MESSAGE_BYTES,
  type Message,
  messageFrom,
  methodOf,
  numberAt,
  objectAt,
  readMessage,
  TOO_LARGE,
  textAt,
  versionOf,
} from './message.js';
import { mirroredHeaders } from './mirrored-headers.js';

const RECONNECT_MS = 1000;
const MIN_RECONNECT_MS = 100;
const MAX_RECONNECT_MS = 60_000;
const GOODBYE_MS = 1000;
const EVENT_STREAM = 'text/event-stream';
const STATUS_HINTS = new Map([
  [401, 'pass its credential with --header'],
  ...[301, 302, 307, 308].map(
    (status) => [status, 'redirects are not followed, so give --url the final address'] as const,
  ),
]);

type Headers = Record<string, string>;
type Response = Dispatcher.ResponseData;

/** Where a stream stands, so that it can be resumed. */
interface Cursor {
  lastEventId?: string;
  retryMs: number;
}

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

function isEventStream({ statusCode, headers }: Response): boolean {
  return statusCode === 200 && String(headers['content-type']).toLowerCase().startsWith(EVENT_STREAM);
}

async function readEvents({ body }: Response, cursor: Cursor, onText: (text: string) => void): Promise<void> {
  const decoder = new TextDecoder();
  let heldBytes = 0;
  const parser = createParser({
    onEvent({ id, event = 'message', data }) {
      heldBytes = 0;
      cursor.lastEventId = id ?? cursor.lastEventId;
      if (event === 'message' && data) onText(data);
    },
    onRetry(retryMs) {
      cursor.retryMs = Math.min(Math.max(retryMs, MIN_RECONNECT_MS), MAX_RECONNECT_MS);
    },
  });
  for await (const chunk of body) {
    heldBytes += chunk.length;
    if (heldBytes > MAX_MESSAGE_BYTES) throw new SallyportError('too_large', TOO_LARGE);
    parser.feed(decoder.decode(chunk, { stream: true }));
  }
}

async function textOf({ body }: Response): Promise<string> {
  const chunks: Buffer[] = [];
  let heldBytes = 0;
  for await (const chunk of body) {
    heldBytes += chunk.length;
    if (heldBytes > MAX_MESSAGE_BYTES) throw new SallyportError('too_large', TOO_LARGE);
    chunks.push(chunk);
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}

/** A server that turns a request down may leave the id out of its error. */
function answerIn(text: string, response: Response, id: Json): string {
  if (response.statusCode === 200) return text;
  const error = objectAt(leniently(text), 'error');
  if (!Number.isInteger(numberAt(error, 'code')) || textAt(error, 'message') === undefined)
    throw statusError(response);
  return writeJson(messageFrom({ id, error }));
}

function statusError({ statusCode }: Response): SallyportError {
  const hint = STATUS_HINTS.get(statusCode);
  return new SallyportError(
    'unavailable',
    `the server answered with HTTP ${statusCode}${hint ? `: ${hint}` : ''}`,
  );
}

function leniently(text: string): Message | undefined {
  try {
    return readMessage(text);
  } catch {
    return undefined;
  }
}
