import type { FastifyError, FastifyReply, FastifyRequest } from 'fastify';
import type { Logger } from 'pino';
import type { Answer } from '../wire/answer.js';
import { type ErrorCode, messageOf, SallyportError } from '../wire/errors.js';
import { quoted, visible } from '../wire/visible.js';
import { TooManyFailures } from './throttle.js';

const TEXT_STATUSES: Partial<Record<ErrorCode, number>> = {
  bad_input: 400,
  forbidden: 403,
  too_large: 413,
};
const DENIAL_STATUSES: Partial<Record<ErrorCode, number>> = { not_found: 404, conflict: 409 };

/** Answers a failed request in plain text or with `deny`, so that no client can take it for a permit. */
export function sendFailure(
  error: FastifyError,
  request: FastifyRequest,
  reply: FastifyReply,
  logger: Logger,
): void {
  if (error instanceof SallyportError) {
    const { code, message } = error;
    const [textStatus, denialStatus] = [TEXT_STATUSES[code], DENIAL_STATUSES[code]];
    if (code === 'unauthorized')
      sendText(reply.header('www-authenticate', 'Bearer'), 401, `${code}: ${message}`);
    else if (textStatus) sendText(reply, textStatus, message);
    else if (denialStatus) sendDenial(reply, denialStatus, { state: 'denied', reason: message });
    else {
      const cause = error.cause === undefined ? undefined : messageOf(error.cause);
      logger.error({ route: request.routeOptions.url, status: 503, cause }, message);
      sendUnavailable(reply, message);
    }
  } else if (error instanceof TooManyFailures) {
    sendText(reply.header('retry-after', error.retryAfterSeconds), 429, error.message);
  } else if (error.statusCode === 413) {
    sendText(reply, 413, `the body is larger than the limit of ${request.routeOptions.bodyLimit} bytes`);
  } else if (error.statusCode !== undefined && error.statusCode < 500) {
    sendText(reply, error.statusCode, visible(error.message));
  } else {
    logger.error({ route: request.routeOptions.url, status: 500, stack: error.stack }, 'a request failed');
    sendDenial(reply, 500, { reason: 'the gate failed; its log has the cause' });
  }
}

/** Refuses a request without an error object or a log line, so that refusing costs far less than serving. */
export function sendOverloaded(reply: FastifyReply, limit: string): void {
  sendUnavailable(reply, `the gate is overloaded: it is at its limit of ${limit} in flight`);
}

/** Answers 405 if the path exists under another method, and 404 otherwise. */
export function sendNoRoute({ server, method, url }: FastifyRequest, reply: FastifyReply): void {
  const allowed = (['GET', 'POST'] as const).filter((other) => server.findRoute({ method: other, url }));
  if (allowed.length === 0) sendText(reply, 404, `no route for ${quoted(url)}; /openapi.json lists them all`);
  else sendText(reply.header('allow', allowed.join(', ')), 405, `use ${allowed.join(' or ')}, not ${method}`);
}

export function sendNoFile({ url }: FastifyRequest, reply: FastifyReply): void {
  sendText(reply, 404, `the console has no file for ${quoted(url)}`);
}

function sendText(reply: FastifyReply, status: number, text: string): void {
  reply.code(status).type('text/plain; charset=utf-8').header('x-content-type-options', 'nosniff');
  reply.send(`${text}\n`);
}

function sendUnavailable(reply: FastifyReply, reason: string): void {
  sendDenial(reply.header('retry-after', 1), 503, { reason, retryable: true });
}

function sendDenial(reply: FastifyReply, status: number, why: Omit<Answer, 'decision' | 'args_hash'>): void {
  reply.code(status).send({ decision: 'deny', ...why, args_hash: '' } satisfies Answer);
}
