import type { ServerResponse } from 'node:http';
import { writeJson } from '../../wire/write-json.js';
import type { Message } from './message.js';

export function sendJson(response: ServerResponse, status: number, message: Message): void {
  response.writeHead(status, { 'content-type': 'application/json' }).end(writeJson(message));
}

export function openEvents(response: ServerResponse): void {
  if (response.headersSent) return;
  response
    .writeHead(200, { 'content-type': 'text/event-stream', 'cache-control': 'no-cache' })
    .flushHeaders();
}

/** A response is the last event of its stream. */
export function sendEvent(response: ServerResponse, message: Message): void {
  if (response.writableEnded) return;
  openEvents(response);
  response.write(`event: message\ndata: ${writeJson(message)}\n\n`);
  if (!message.has('method')) response.end();
}
