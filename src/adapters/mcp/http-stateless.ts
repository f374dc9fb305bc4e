import { randomUUID } from 'node:crypto';
import type { ServerResponse } from 'node:http';
import type { Json } from '../../wire/json.js';
import { cutShort, keepAlive, sendEvent, sendJson } from './http-streams.js';
import { at, numberAt, withValue } from './json-path.js';
import {
  CANCELLED,
  CODES,
  errorFor,
  idOf,
  type Message,
  messageFrom,
  methodOf,
  PROTOCOL_META,
} from './message.js';
import { disagreeingHeader } from './mirrored-headers.js';
import { openSession, type ProxySettings } from './session.js';

const REQUEST_TOKEN = ['params', '_meta', 'progressToken'];
const PROGRESS_TOKEN = ['params', 'progressToken'];
const SUBSCRIPTION = ['_meta', `${PROTOCOL_META}subscriptionId`];
const ID_PATHS = [['id'], ['params', 'requestId'], ['params', ...SUBSCRIPTION], ['result', ...SUBSCRIPTION]];
const STATUSES = new Map<number | undefined, number>([
  [CODES.methodNotFound, 404],
  [CODES.headerMismatch, 400],
  [CODES.missingCapability, 400],
  [CODES.unsupportedVersion, 400],
]);

export interface StatelessSession {
  post(request: Message, response: ServerResponse): Promise<void>;
  /** Requests that are still open get `reason` as their error. */
  close(reason: string): Promise<void>;
}

/**
 * Clients of 2026-07-28 have no sessions, so they share one connection to the server. Their ids and
 * progress tokens could collide there, so each request travels under an alias.
 */
export function openStatelessSession(settings: ProxySettings, onClose: () => void): StatelessSession {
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
    for (const alias of open.keys()) send(cutShort(alias ?? null, reason));
  }

  return {
    close,
    async post(request, response) {
      const definition =
        methodOf(request) === 'tools/call' ? await session.definitionFor(request) : undefined;
      if (closedFor) return sendJson(response, 200, cutShort(idOf(request), closedFor));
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
