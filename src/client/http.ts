import type { ClientRequest } from 'node:http';
import type { Socket } from 'node:net';
import { messageOf } from '../wire/errors.js';
import type { JsonObject } from '../wire/json.js';
import { LIMITS } from '../wire/limits.js';
import { parseJson } from '../wire/parse-json.js';

/** An answer wraps arguments that may themselves be nested to the limit. */
const ANSWER_DEPTH = LIMITS.jsonDepth + 3;

export interface Outgoing {
  token: string;
  /** JSON text. With one, the request is a POST. */
  body?: string;
  headers?: Record<string, string>;
  /** How long the server may be silent. */
  silenceMs: number;
  signal?: AbortSignal;
}

export interface Received {
  status: number;
  text: string;
  /** What `Retry-After` asks for, if it is in seconds. */
  retryAfterMs: number;
}

/** Makes one request, with no retry. */
export type Requester = (url: URL, outgoing: Outgoing) => Promise<Received>;

/** Makes one request with `node:http`, because `fetch` is slow to load and refuses some ports. */
export function requestOnce(url: URL, outgoing: Outgoing): Promise<Received> {
  const { body, silenceMs, signal } = outgoing;
  const { request: open } = process.getBuiltinModule(url.protocol === 'https:' ? 'https' : 'http');
  return new Promise((resolve, reject) => {
    const request = open(url, { ...headOf(outgoing), signal }, (response) => {
      const chunks: Buffer[] = [];
      response.on('data', (chunk) => chunks.push(chunk)).on('error', reject);
      const retryAfterMs = retryAfterMsOf(response.headers['retry-after']);
      response.on('end', () =>
        resolve({ status: response.statusCode ?? 0, text: Buffer.concat(chunks).toString(), retryAfterMs }),
      );
    });
    limitSilence(request, silenceMs);
    request.on('error', reject).end(body);
  });
}

export function headOf({ token, body, headers }: Outgoing): {
  method: string;
  headers: Record<string, string>;
} {
  const always = { ...headers, authorization: `Bearer ${token}` };
  if (body === undefined) return { method: 'GET', headers: always };
  return { method: 'POST', headers: { ...always, 'content-type': 'application/json' } };
}

export function retryAfterMsOf(header: string | undefined): number {
  return 1000 * (Number(header) || 0);
}

export function limitSilence(line: ClientRequest | Socket, silenceMs: number): void {
  if (Number.isFinite(silenceMs))
    line.setTimeout(silenceMs, () => line.destroy(new Error('it does not answer')));
}

/** Why a request failed. A name with several addresses fails with a code and no message. */
export function causeOf(error: unknown): string {
  return (error as NodeJS.ErrnoException).code ?? messageOf(error);
}

export function objectIn(text: string): JsonObject | undefined {
  try {
    const body = parseJson(text, { maxDepth: ANSWER_DEPTH });
    return body instanceof Map ? body : undefined;
  } catch {
    return undefined;
  }
}
