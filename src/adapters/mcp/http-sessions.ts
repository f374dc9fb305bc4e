import { randomUUID } from 'node:crypto';
import type { ServerResponse } from 'node:http';
import type { Json } from '../../wire/json.js';
import { writeJson } from '../../wire/write-json.js';
import { at, numberAt, withValue } from './json-path.js';
import {
  CANCELLED,
  CODES,
  errorFor,
  idOf,
  idStillOpen,
  internalError,
  isRequest,
  keyOf,
  type Message,
  messageFrom,
  methodOf,
  PROGRESS_TOKEN,
  PROTOCOL_META,
  REQUEST_TOKEN,
} from './message.js';
import { disagreeingHeader } from './mirrored-headers.js';
import { openSession, type ProxySettings } from './session.js';

const IDLE_MS = 30 * 60_000;
const MAX_BACKLOG = 100;

export interface ClientSession {
  post(message: Message, response: ServerResponse): void | Promise<void>;
  /** Requests that are still open get `reason` as their error. */
  close(reason: string): Promise<void>;
}

/** The session of one HTTP client of 2025, with a connection to the server and a run of its own. */
export interface HttpSession extends ClientSession {
  /** Opens the stream for messages that belong to no request. */
  listen(response: ServerResponse): void;
  /** Whether the client has no stream open. */
  isIdle(): boolean;
  lastUsedMs(): number;
}

export function openHttpSession(settings: ProxySettings, onClose: () => void): HttpSession {
  // Before 2026-07-28 a dropped stream does not cancel, so its request stays here until it is answered.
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

  /** Picks the stream for a message. It must guess for a server on stdio, which names no related request. */
  function streamFor(message: Message, relatedId?: Json): ServerResponse | undefined {
    const related = requests.get(keyOf(relatedId))?.response;
    if (!message.has('method') || (related && isOpen(related))) return related;
    const token = at(message, ...PROGRESS_TOKEN);
    const open = streaming();
    const tracked =
      token === undefined
        ? undefined
        : open.find(({ request }) => keyOf(at(request, ...REQUEST_TOKEN)) === keyOf(token));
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
    for (const { request, response } of streaming())
      sendEvent(response, internalError(idOf(request), reason));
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
      else if (requests.has(key)) return sendJson(response, 400, idStillOpen());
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

const SUBSCRIPTION = ['_meta', `${PROTOCOL_META}subscriptionId`];
const ID_PATHS = [['id'], ['params', 'requestId'], ['params', ...SUBSCRIPTION], ['result', ...SUBSCRIPTION]];
const STATUSES = new Map<number | undefined, number>([
  [CODES.methodNotFound, 404],
  [CODES.headerMismatch, 400],
  [CODES.missingCapability, 400],
  [CODES.unsupportedVersion, 400],
]);

/**
 * Clients of 2026-07-28 have no sessions, so they share one connection to the server. Their ids and
 * progress tokens could collide there, so each request travels under an alias.
 */
export function openStatelessSession(settings: ProxySettings, onClose: () => void): ClientSession {
  const open = new Map<Json | undefined, { request: Message; response: ServerResponse }>();
  let closedFor: string | undefined;
  const session = openSession(settings, {
    send,
    onServerClose(reason) {
      if (!closedFor) settings.warn(reason);
      void close(reason);
    },
  });

  function send(message: Message, relatedId?: Json): void {
    const aliases = [relatedId, ...[PROGRESS_TOKEN, ...ID_PATHS].map((path) => at(message, ...path))];
    const alias = aliases.find((candidate) => open.has(candidate));
    const exchange = open.get(alias);
    if (!exchange) return;
    const { request, response } = exchange;
    const restore = (copy: Message, path: string[], original: Json | undefined): Message =>
      at(copy, ...path) === alias ? withValue(copy, path, original) : copy;
    const restored = ID_PATHS.reduce(
      (copy, path) => restore(copy, path, idOf(request)),
      restore(message, PROGRESS_TOKEN, at(request, ...REQUEST_TOKEN)),
    );
    if (!message.has('method')) open.delete(alias);
    if (message.has('method') || response.headersSent) sendEvent(response, restored);
    else sendJson(response, STATUSES.get(numberAt(message, 'error', 'code')) ?? 200, restored);
  }

  async function close(reason: string): Promise<void> {
    if (closedFor) return;
    closedFor = reason;
    onClose();
    await session.close();
    for (const alias of open.keys()) send(internalError(alias ?? null, reason));
  }

  return {
    close,
    async post(request, response) {
      const definition =
        methodOf(request) === 'tools/call' ? await session.definitionFor(request) : undefined;
      if (closedFor) return sendJson(response, 200, internalError(idOf(request), closedFor));
      const header = disagreeingHeader(response.req.headers, request, definition);
      if (header) {
        const problem = `the header ${header} is missing, or disagrees with the body`;
        return sendJson(response, 400, errorFor(idOf(request), CODES.headerMismatch, problem));
      }
      if (response.destroyed) return;

      const alias = randomUUID();
      open.set(alias, { request, response });
      keepAlive(response);
      response.on('close', () => {
        if (open.delete(alias))
          session.receive(messageFrom({ method: CANCELLED, params: { requestId: alias } }));
      });
      const aliased = withValue(request, ['id'], alias);
      session.receive(
        at(request, ...REQUEST_TOKEN) === undefined ? aliased : withValue(aliased, REQUEST_TOKEN, alias),
      );
    },
  };
}

const KEEP_ALIVE_MS = 15_000;

export function sendJson(response: ServerResponse, status: number, message: Message): void {
  response.writeHead(status, { 'content-type': 'application/json' }).end(writeJson(message));
}

function openEvents(response: ServerResponse): void {
  if (response.headersSent) return;
  response
    .writeHead(200, { 'content-type': 'text/event-stream', 'cache-control': 'no-cache' })
    .flushHeaders();
}

/** Clients, and proxies on the way, give up on a response that stays silent. */
function keepAlive(response: ServerResponse): void {
  const timer = setInterval(() => write(response, ':\n\n'), KEEP_ALIVE_MS).unref();
  response.on('close', () => clearInterval(timer));
}

function isOpen(response: ServerResponse): boolean {
  return !response.writableEnded && !response.destroyed;
}

/** Sends a message as an event. A response also ends the stream. */
function sendEvent(response: ServerResponse, message: Message): void {
  write(response, `event: message\ndata: ${writeJson(message)}\n\n`);
  if (!message.has('method')) response.end();
}

function write(response: ServerResponse, text: string): void {
  if (!isOpen(response)) return;
  openEvents(response);
  response.write(text);
}
