import { randomBytes } from 'node:crypto';
import { request as httpRequest } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { type ErrorCode, messageOf, SallyportError } from '../wire/errors.js';
import type { JsonObject } from '../wire/json.js';
import { LIMITS } from '../wire/limits.js';
import { parseJson } from '../wire/parse-json.js';
import { requestMac, SIGNATURE_HEADER } from '../wire/signature.js';
import { visible } from '../wire/visible.js';
import { writeJson } from '../wire/write-json.js';

/** How long a gate may be silent, beyond any hold that it was asked for. */
const SILENCE_MS = 60_000;
const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 1000;
const SHOWN_LENGTH = 300;
const CODES: Record<number, ErrorCode> = {
  400: 'bad_input',
  401: 'unauthorized',
  403: 'forbidden',
  404: 'not_found',
  409: 'conflict',
  413: 'too_large',
};

export interface Connection {
  url: URL;
  /** Unless it is set, requests are signed once the gate has asked for it. */
  sign: boolean | undefined;
  retryForMs: number;
}

export interface Exchange {
  path: string;
  token: string;
  /** With one, the request is a POST. */
  body?: object;
  /** How long the gate may hold the request. */
  holdMs?: number;
  /** Whether a body is what this route answers with. Anything else is thrown as an error. */
  isAnswer: (body: JsonObject) => boolean;
  signal?: AbortSignal;
}

interface Received {
  status: number;
  text: string;
}

/** Sends a request, and again while the gate is unreachable or says that it may be repeated. */
export async function send(connection: Connection, exchange: Exchange): Promise<JsonObject> {
  const { signal } = exchange;
  const text = exchange.body && writeJson(exchange.body);
  let giveUpAtMs: number | undefined;
  for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(pauseMs * 2, LONGEST_PAUSE_MS)) {
    signal?.throwIfAborted();
    const isSigned = connection.sign;
    const received = await transmit(connection, exchange, text).catch((error: Error) => error);
    if (!(received instanceof Error)) {
      const wantsSignature = received.status === 401 && /signature is required/i.test(received.text);
      if (wantsSignature && isSigned === undefined) {
        connection.sign = true;
        continue;
      }
      if (![502, 503, 504].includes(received.status)) return answerIn(received, connection, exchange);
    }
    signal?.throwIfAborted();
    giveUpAtMs ??= performance.now() + connection.retryForMs;
    if (performance.now() + pauseMs > giveUpAtMs) throw failureOf(received, connection, exchange);
    await sleep(pauseMs, undefined, { signal }).catch(() => signal?.throwIfAborted());
  }
}

async function transmit(
  { url, sign }: Connection,
  { path, token, holdMs = 0, signal }: Exchange,
  text: string | undefined,
): Promise<Received> {
  const headers: Record<string, string> = { authorization: `Bearer ${token}` };
  const body = text !== undefined && sign ? text + blankNonce() : text;
  if (body !== undefined) headers['content-type'] = 'application/json';
  if (body !== undefined && sign) {
    const unixSeconds = String(Math.floor(Date.now() / 1000));
    headers[SIGNATURE_HEADER] = `t=${unixSeconds},v1=${requestMac(token, unixSeconds, body)}`;
  }
  const request = url.protocol === 'https:' ? (await import('node:https')).request : httpRequest;
  const method = body === undefined ? 'GET' : 'POST';
  return new Promise((resolve, reject) => {
    const outgoing = request(new URL(path, url), { method, headers, signal }, (response) => {
      const chunks: Buffer[] = [];
      response.on('data', (chunk) => chunks.push(chunk)).on('error', reject);
      response.on('end', () =>
        resolve({ status: response.statusCode ?? 0, text: Buffer.concat(chunks).toString() }),
      );
    });
    if (Number.isFinite(holdMs))
      outgoing.setTimeout(holdMs + SILENCE_MS, () => outgoing.destroy(new Error('it does not answer')));
    outgoing.on('error', reject).end(body);
  });
}

/**
 * A signature works once and covers only the second and the body. 64 random bits, spelled in JSON's
 * white space, keep equal bodies apart, even those of other processes.
 */
function blankNonce(): string {
  return Array.from(randomBytes(32), (byte) => ' \t\n\r'[byte % 4]).join('');
}

function answerIn(received: Received, connection: Connection, exchange: Exchange): JsonObject {
  const body = objectIn(received.text);
  if (body && [200, 202, 404, 409].includes(received.status) && exchange.isAnswer(body)) return body;
  throw failureOf(received, connection, exchange);
}

function objectIn(text: string): JsonObject | undefined {
  try {
    const body = parseJson(text, { maxDepth: LIMITS.jsonDepth + 1 });
    return body instanceof Map ? body : undefined;
  } catch {
    return undefined;
  }
}

function failureOf(received: Received | Error, { url }: Connection, { token }: Exchange): SallyportError {
  const gate = `the gate at ${url.origin}`;
  // Something that is not a gate may echo the request's headers.
  const shown = (text: string): string =>
    visible(text.replaceAll(token, '[token]').trim().slice(0, SHOWN_LENGTH));
  if (received instanceof Error) {
    const cause = (received as NodeJS.ErrnoException).code ?? messageOf(received);
    return new SallyportError('unavailable', `cannot reach ${gate}: ${shown(cause)}`);
  }
  const { status, text } = received;
  if (status < 300) return new SallyportError('bad_setup', `${url.origin} does not answer as a gate does`);
  const reason = objectIn(text)?.get('reason');
  const why = shown(typeof reason === 'string' ? reason : text);
  return new SallyportError(CODES[status] ?? 'unavailable', `${gate} answered ${status}: ${why}`);
}
