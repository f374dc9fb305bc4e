import { request as httpRequest } from 'node:http';
import { messageOf } from '../wire/errors.js';
import type { JsonObject } from '../wire/json.js';
import { LIMITS } from '../wire/limits.js';
import { parseJson } from '../wire/parse-json.js';

/** An answer wraps arguments that may themselves be nested to the limit. */
const ANSWER_DEPTH = LIMITS.jsonDepth + 3;

interface Outgoing {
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

/** One request, with no retry. Not `fetch`, which is slow to load and refuses some ports. */
export async function requestOnce(url: URL, outgoing: Outgoing): Promise<Received> {
  const { token, body, silenceMs, signal } = outgoing;
  const method = body === undefined ? 'GET' : 'POST';
  const headers: Record<string, string> = { ...outgoing.headers, authorization: `Bearer ${token}` };
  if (body !== undefined) headers['content-type'] = 'application/json';
  const open = url.protocol === 'https:' ? (await import('node:https')).request : httpRequest;
  return new Promise((resolve, reject) => {
    const request = open(url, { method, headers, signal }, (response) => {
      const chunks: Buffer[] = [];
      response.on('data', (chunk) => chunks.push(chunk)).on('error', reject);
      const retryAfterMs = 1000 * (Number(response.headers['retry-after']) || 0);
      response.on('end', () =>
        resolve({ status: response.statusCode ?? 0, text: Buffer.concat(chunks).toString(), retryAfterMs }),
      );
    });
    if (Number.isFinite(silenceMs))
      request.setTimeout(silenceMs, () => request.destroy(new Error('it does not answer')));
    request.on('error', reject).end(body);
  });
}

/** Why `requestOnce` failed. A name with several addresses fails with a code and no message. */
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
