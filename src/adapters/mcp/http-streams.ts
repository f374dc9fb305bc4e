import type { ServerResponse } from 'node:http';
import type { Json } from '../../wire/json.js';
import { writeJson } from '../../wire/write-json.js';
import { CODES, errorFor, type Message } from './message.js';

const KEEP_ALIVE_MS = 15_000;

export function sendJson(response: ServerResponse, status: number, message: Message): void {
  response.writeHead(status, { 'content-type': 'application/json' }).end(writeJson(message));
}

export function openEvents(response: ServerResponse): void {
  if (response.headersSent) return;
  response
    .writeHead(200, { 'content-type': 'text/event-stream', 'cache-control': 'no-cache' })
    .flushHeaders();
}

/** Clients, and proxies on the way, give up on a response that stays silent. */
export function keepAlive(response: ServerResponse): void {
  const timer = setInterval(() => write(response, ':\n\n'), KEEP_ALIVE_MS).unref();
  response.on('close', () => clearInterval(timer));
}

export function isOpen(response: ServerResponse): boolean {
  return !response.writableEnded && !response.destroyed;
}

/** A response is the last event of its stream. */
export function sendEvent(response: ServerResponse, message: Message): void {
  write(response, `event: message\ndata: ${writeJson(message)}\n\n`);
  if (!message.has('method')) response.end();
}

/** A client whose stream just ended would wait out its time-out. */
export function cutShort(id: Json, reason: string): Message {
  return errorFor(id, CODES.internalError, `sallyport: ${reason}`);
}

function write(response: ServerResponse, text: string): void {
  if (!isOpen(response)) return;
  openEvents(response);
  response.write(text);
}
