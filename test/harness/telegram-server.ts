import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import type { Payload } from './telegram-methods.js';
import { ApiError } from './telegram-text.js';

/** `reset` drops the connection, and `html` answers as a captive proxy does, with a 200 that is not JSON. */
export type Fault = 'reset' | 'html' | ApiError;

export interface Call {
  method: string;
  payload: Payload;
  atMs: number;
  /** The error code, if the call was refused. */
  refused?: number | 'reset' | 'html';
  description?: string;
}

type Answer = (call: Call, token: string, hungUp: AbortSignal) => Promise<unknown>;

async function payloadOf(request: IncomingMessage): Promise<Payload> {
  const type = request.headers['content-type'] ?? '';
  const body = await buffer(request);
  if (!type.startsWith('multipart/')) return body.length > 0 ? JSON.parse(String(body)) : {};
  const form = await new Response(body, { headers: { 'content-type': type } }).formData();
  const payload: Record<string, unknown> = {};
  for (const [key, value] of form) {
    if (typeof value !== 'string') payload[key] = { name: value.name, text: await value.text() };
    else payload[key] = key.startsWith('reply_') ? JSON.parse(value) : value;
  }
  return payload;
}

/** Speaks the Bot API's HTTP on loopback until the test ends. `answer` refuses by throwing a `Fault`. */
export async function listenAsBotApi(answer: Answer) {
  const calls: Call[] = [];

  async function respond(request: IncomingMessage, response: ServerResponse) {
    const [, token = '', method = ''] = /^\/bot([^/]+)\/(\w+)$/.exec(request.url ?? '') ?? [];
    const hangUp = new AbortController();
    response.on('close', () => hangUp.abort());
    const send = (status: number, body: object) =>
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    const call: Call = { method, payload: {}, atMs: performance.now() };
    try {
      call.payload = await payloadOf(request);
      calls.push(call);
      send(200, { ok: true, result: await answer(call, token, hangUp.signal) });
    } catch (fault) {
      if (fault instanceof ApiError) {
        const { code, message: description, parameters } = fault;
        Object.assign(call, { refused: code, description });
        send(code, { ok: false, error_code: code, description, parameters });
      } else if (fault === 'html') {
        call.refused = fault;
        response.writeHead(200, { 'content-type': 'text/html' }).end('<h1>Sign in to this network</h1>');
      } else if (fault === 'reset' || request.readableAborted) {
        call.refused = 'reset';
        response.destroy();
      } else throw fault;
    }
  }

  const server = createServer(respond).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { url, calls, dropConnections: () => server.closeAllConnections() };
}
