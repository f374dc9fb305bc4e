import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { type ErrorCode, SallyportError } from '../wire/errors.js';
import type { JsonObject } from '../wire/json.js';
import { requestMac, SIGNATURE_HEADER } from '../wire/signature.js';
import { visible } from '../wire/visible.js';
import { writeJson } from '../wire/write-json.js';
import { causeOf, objectIn, type Received, type Requester } from './http.js';

/** How long a gate may be silent, beyond any hold that it was asked for. */
const SILENCE_MS = 60_000;
const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 1000;
const JITTER = 0.4;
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
  request: Requester;
  /** Unless it is set, requests are signed once the gate has asked for it. */
  sign: boolean | undefined;
  retryForMs: number;
}

interface Exchange {
  path: string;
  token: string;
  /** A request with a body is a POST. */
  body?: object;
  /** How long the gate may hold the request. */
  holdMs?: number;
  /** A field that every answer of this route has. A body without it is thrown as an error. */
  answerField: string;
  signal?: AbortSignal;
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
    // Clients that were turned away together must not all come back together.
    const askedMs = received instanceof Error ? 0 : received.retryAfterMs * (1 + Math.random() * JITTER);
    const waitMs = Math.max(pauseMs, askedMs);
    if (performance.now() + waitMs > giveUpAtMs) throw failureOf(received, connection, exchange);
    await sleep(waitMs, undefined, { signal }).catch(() => signal?.throwIfAborted());
  }
}

function transmit(
  { url, request, sign }: Connection,
  { path, token, holdMs = 0, signal }: Exchange,
  text: string | undefined,
): Promise<Received> {
  const outgoing = { token, body: text, silenceMs: holdMs + SILENCE_MS, signal };
  if (text === undefined || !sign) return request(new URL(path, url), outgoing);
  const body = text + blankNonce();
  const unixSeconds = String(Math.floor(Date.now() / 1000));
  const headers = { [SIGNATURE_HEADER]: `t=${unixSeconds},v1=${requestMac(token, unixSeconds, body)}` };
  return request(new URL(path, url), { ...outgoing, body, headers });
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
  if (body && [200, 202, 404, 409].includes(received.status) && body.has(exchange.answerField)) return body;
  throw failureOf(received, connection, exchange);
}

function failureOf(received: Received | Error, { url }: Connection, { token }: Exchange): SallyportError {
  const gate = `the gate at ${url.origin}`;
  // Something that is not a gate may echo the request's headers.
  const shown = (text: string): string =>
    visible(text.replaceAll(token, '[token]').trim().slice(0, SHOWN_LENGTH));
  if (received instanceof Error)
    return new SallyportError('unavailable', `cannot reach ${gate}: ${shown(causeOf(received))}`);
  const { status, text } = received;
  if (status < 300) return new SallyportError('bad_setup', `${url.origin} does not answer as a gate does`);
  const reason = objectIn(text)?.get('reason');
  const why = shown(typeof reason === 'string' ? reason : text);
  return new SallyportError(CODES[status] ?? 'unavailable', `${gate} answered ${status}: ${why}`);
}
