import { hash, randomUUID, timingSafeEqual } from 'node:crypto';
import type { ServerResponse } from 'node:http';
import Fastify, { type FastifyError, type FastifyRequest } from 'fastify';
import { messageOf, SallyportError } from '../../wire/errors.js';
import {
  type ClientSession,
  type HttpSession,
  openHttpSession,
  openStatelessSession,
  sendJson,
} from './http-sessions.js';
import {
  CODES,
  errorFor,
  idOf,
  isRequest,
  MAX_MESSAGE_BYTES,
  type Message,
  methodOf,
  readMessage,
  refusalOfText,
  TOO_LARGE,
  versionOf,
} from './message.js';
import type { ProxySettings } from './session.js';

const LOOPBACK = ['localhost', '127.0.0.1', '[::1]'];
/** Sessions are limited because each may start a server process. */
const MAX_SESSIONS = 64;
const FIRST_STATELESS_VERSION = '2026-07-28';
const STOPPING = 'the proxy is stopping';

interface Listening {
  /** It is written as in a URL, so an IPv6 address has its brackets. */
  host: string;
  port: number;
  /** Further names that `Host` and `Origin` may have. */
  allowedHosts: string[];
  /** What clients must present as a bearer token. */
  token: string | undefined;
}

/** Serves Streamable HTTP at `/mcp` until `stopped` settles. */
export async function serveHttp(
  settings: ProxySettings,
  listening: Listening,
  stopped: Promise<void>,
): Promise<void> {
  const { host, port, token } = listening;
  if (!token && !LOOPBACK.includes(host))
    throw new SallyportError(
      'bad_setup',
      'to listen beyond loopback, set SALLYPORT_MCP_TOKEN for clients to present',
    );
  const sessions = new Map<string, HttpSession>();
  let stateless: ClientSession | undefined;
  let isStopping = false;

  function sessionOf(response: ServerResponse): HttpSession | undefined {
    const id = response.req.headers['mcp-session-id'];
    const session = sessions.get(String(id));
    if (id === undefined)
      refuse(response, 400, 'the header Mcp-Session-Id is missing: send `initialize` first');
    else if (!session) refuse(response, 404, 'this session has ended');
    return session;
  }

  function initialize(message: Message, response: ServerResponse): void {
    // The official clients leave without ending their session, so the longest idle one makes room.
    if (sessions.size >= MAX_SESSIONS) void longestIdle(sessions)?.close('this session has ended');
    if (sessions.size >= MAX_SESSIONS) {
      refuse(response, 503, `the limit of ${MAX_SESSIONS} sessions is reached`);
      return;
    }
    const id = randomUUID();
    const session = openHttpSession(settings, () => sessions.delete(id));
    sessions.set(id, session);
    session.post(message, response.setHeader('mcp-session-id', id));
  }

  async function post(text: string, response: ServerResponse): Promise<void> {
    if (isStopping) return refuse(response, 503, STOPPING);
    let message: Message;
    try {
      message = readMessage(text);
    } catch (error) {
      return sendJson(response, 400, refusalOfText(text, messageOf(error)));
    }
    const claimsStateless = (response.req.headers['mcp-protocol-version'] ?? '') >= FIRST_STATELESS_VERSION;
    if (!versionOf(message) && !claimsStateless)
      return methodOf(message) === 'initialize' && isRequest(message)
        ? initialize(message, response)
        : sessionOf(response)?.post(message, response);
    if (!isRequest(message)) return void response.writeHead(202).end();
    if (!versionOf(message))
      return sendJson(
        response,
        400,
        errorFor(idOf(message), CODES.headerMismatch, '`_meta` names no protocol version'),
      );
    stateless ??= openStatelessSession(settings, () => {
      stateless = undefined;
    });
    return stateless.post(message, response);
  }

  const app = Fastify({ bodyLimit: MAX_MESSAGE_BYTES, forceCloseConnections: true });
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('application/json', { parseAs: 'string' }, (_request, body, done) =>
    done(null, body),
  );
  app.setErrorHandler(({ statusCode = 500, message }: FastifyError, _request, reply) =>
    refuse(reply.hijack().raw, statusCode, statusCode === 413 ? TOO_LARGE : message),
  );
  app.addHook('onRequest', async (request, reply) => {
    const refusal = refuseStranger(request, listening);
    if (refusal) refuse(reply.hijack().raw, ...refusal);
  });
  app.post('/mcp', ({ body }, reply) => post(String(body ?? ''), reply.hijack().raw));
  app.get('/mcp', { exposeHeadRoute: false }, (_request, reply) =>
    sessionOf(reply.hijack().raw)?.listen(reply.raw),
  );
  app.delete('/mcp', async (_request, reply) => {
    const session = sessionOf(reply.hijack().raw);
    await session?.close('the client ended the session').then(() => reply.raw.end());
  });

  const url = await app.listen({ host: host.replace(/^\[|\]$/g, ''), port }).catch((error) => {
    throw new SallyportError('bad_setup', `cannot listen on ${host}:${port}: ${error.code}`);
  });
  settings.warn(`listening on ${url}/mcp`);
  await stopped;
  isStopping = true;
  await Promise.all([stateless, ...sessions.values()].map((session) => session?.close(STOPPING)));
  await app.close();
}

function longestIdle(sessions: Map<string, HttpSession>): HttpSession | undefined {
  return [...sessions.values()]
    .filter((session) => session.isIdle())
    .sort((one, other) => one.lastUsedMs() - other.lastUsedMs())[0];
}

/** Checks `Host`, `Origin` and the token, because any web page can send requests to loopback. */
function refuseStranger(
  { headers }: FastifyRequest,
  { host, allowedHosts, token }: Listening,
): [number, string] | undefined {
  const known = [...LOOPBACK, host, ...allowedHosts].map(hostnameOf);
  const isKnown = (address = ''): boolean =>
    hostnameOf(address) !== '' && known.includes(hostnameOf(address));
  if (!isKnown(headers.host)) return [403, 'this Host is not allowed: see --allow-host'];
  if (headers.origin !== undefined && !isKnown(headers.origin))
    return [403, 'this Origin is not allowed: see --allow-host'];
  const presented = /^bearer +(.*)$/i.exec(headers.authorization ?? '')?.[1] ?? '';
  if (token && !timingSafeEqual(hash('sha256', presented, 'buffer'), hash('sha256', token, 'buffer')))
    return [401, 'the bearer token is missing or wrong'];
  return undefined;
}

/** The host name in a URL, or in a name with an optional port. It is empty for any other text. */
function hostnameOf(address: string): string {
  const url = address.includes('://') ? address : `http://${address}`;
  return URL.canParse(url) ? new URL(url).hostname : '';
}

function refuse(response: ServerResponse, status: number, problem: string): void {
  if (status === 401) response.setHeader('www-authenticate', 'Bearer');
  sendJson(response, status, errorFor(null, CODES.invalidRequest, problem));
}
