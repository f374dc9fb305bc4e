import type { ServerResponse } from 'node:http';
import type { Json } from '../../wire/json.js';
import { openEvents, sendEvent, sendJson } from './http-streams.js';
import { at, CANCELLED, CODES, errorFor, idOf, isRequest, keyOf, type Message, methodOf } from './message.js';
import { openSession, type ProxySettings } from './session.js';

const IDLE_MS = 30 * 60_000;
const MAX_BACKLOG = 100;

/** The session of one HTTP client of 2025, with a connection to the server and a run of its own. */
export interface HttpSession {
  post(message: Message, response: ServerResponse): void;
  /** Opens the stream for messages that belong to no request. */
  listen(response: ServerResponse): void;
  close(): Promise<void>;
}

export function openHttpSession(settings: ProxySettings, onClose: () => void): HttpSession {
  const requests = new Map<string, { response: ServerResponse; progressToken: Json | undefined }>();
  const backlog: Message[] = [];
  let listening: ServerResponse | undefined;
  const idle = setInterval(() => listening || requests.size > 0 || close(), IDLE_MS).unref();
  const session = openSession(settings, {
    send,
    onServerClose(reason) {
      if (!isClosed) settings.warn(reason);
      void close();
    },
  });
  let isClosed = false;

  /** A server on stdio does not say which request a message belongs to. */
  function streamFor(message: Message, relatedId?: Json): ServerResponse | undefined {
    const related = requests.get(keyOf(relatedId))?.response;
    if (related || !message.has('method')) return related;
    const token = at(message, 'params', 'progressToken');
    const open = [...requests.values()];
    const tracked =
      token === undefined ? undefined : open.find((each) => keyOf(each.progressToken) === keyOf(token));
    return tracked?.response ?? open.at(-1)?.response ?? listening;
  }

  function send(message: Message, relatedId?: Json): void {
    const stream = streamFor(message, relatedId);
    if (!message.has('method')) requests.delete(keyOf(relatedId));
    else if (!stream && backlog.length < MAX_BACKLOG) backlog.push(message);
    if (stream) sendEvent(stream, message);
  }

  async function close(): Promise<void> {
    isClosed = true;
    clearInterval(idle);
    onClose();
    await session.close();
    for (const { response } of requests.values()) response.end();
    listening?.end();
  }

  return {
    close,
    post(message, response) {
      const key = keyOf(idOf(message));
      idle.refresh();
      if (!isRequest(message)) response.writeHead(202).end();
      else if (requests.has(key))
        return sendJson(
          response,
          400,
          errorFor(null, CODES.invalidRequest, 'a request with this `id` is still open'),
        );
      else {
        requests.set(key, { response, progressToken: at(message, 'params', '_meta', 'progressToken') });
        // In these revisions a dropped stream is not a cancel.
        response.on('close', () => requests.get(key)?.response === response && requests.delete(key));
        openEvents(response);
      }
      if (methodOf(message) === CANCELLED)
        requests.get(keyOf(at(message, 'params', 'requestId')))?.response.end();
      session.receive(message);
    },
    listen(response) {
      listening?.end();
      listening = response.on('close', () => {
        if (listening === response) listening = undefined;
      });
      openEvents(response);
      for (const message of backlog.splice(0)) sendEvent(response, message);
    },
  };
}
