/** Reads what a Streamable HTTP server answers: one message, a stream of events, or an error. */
import { createParser } from 'eventsource-parser';
import type { Dispatcher } from 'undici';
import { SallyportError } from '../../wire/errors.js';
import type { Json } from '../../wire/json.js';
import { writeJson } from '../../wire/write-json.js';
import { numberAt, objectAt, textAt } from './json-path.js';
import { MAX_MESSAGE_BYTES, type Message, messageFrom, readMessage, TOO_LARGE } from './message.js';

const MIN_RECONNECT_MS = 100;
const MAX_RECONNECT_MS = 60_000;
export const EVENT_STREAM = 'text/event-stream';

const STATUS_HINTS = new Map([
  [401, 'pass its credential with --header'],
  ...[301, 302, 307, 308].map(
    (status) => [status, 'redirects are not followed, so give --url the final address'] as const,
  ),
]);

export type Response = Dispatcher.ResponseData;

/** Where a stream stands, so that it can be resumed. */
export interface Cursor {
  lastEventId?: string;
  retryMs: number;
}

export function isEventStream({ statusCode, headers }: Response): boolean {
  return statusCode === 200 && String(headers['content-type']).toLowerCase().startsWith(EVENT_STREAM);
}

export async function readEvents(
  { body }: Response,
  cursor: Cursor,
  onText: (text: string) => void,
): Promise<void> {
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

export async function textOf({ body }: Response): Promise<string> {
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
export function answerIn(text: string, response: Response, id: Json): string {
  if (response.statusCode === 200) return text;
  const error = objectAt(leniently(text), 'error');
  if (!Number.isInteger(numberAt(error, 'code')) || textAt(error, 'message') === undefined)
    throw statusError(response);
  return writeJson(messageFrom({ id, error }));
}

export function statusError({ statusCode }: Response): SallyportError {
  const hint = STATUS_HINTS.get(statusCode);
  return new SallyportError(
    'unavailable',
    `the server answered with HTTP ${statusCode}${hint ? `: ${hint}` : ''}`,
  );
}

export function leniently(text: string): Message | undefined {
  try {
    return readMessage(text);
  } catch {
    return undefined;
  }
}
