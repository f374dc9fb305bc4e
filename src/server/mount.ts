import type { FastifyInstance, FastifyReply, FastifyRequest, onRequestHookHandler } from 'fastify';
import { SallyportError } from '../wire/errors.js';
import { LIMITS } from '../wire/limits.js';
import { ACTION_ID, RUN_ID } from '../wire/requests.js';
import { SIGNATURE_HEADER } from '../wire/signature.js';
import { quoted } from '../wire/visible.js';
import { compileEnvelope, parseBody } from './envelope.js';
import type { Identity } from './keyring.js';
import { identifyOperator } from './operator-access.js';
import type { Route, Services, StreamResponse } from './route.js';
import { checkSignature } from './signatures.js';

interface Parts {
  Params: { id?: string; run_id?: string };
  Querystring: Record<string, string | string[]>;
  Body: Buffer | undefined;
}

const NO_BODY = Buffer.alloc(0);

/** Serves a route behind its checks, in their order: token, size, signature, syntax. */
export function mount(server: FastifyInstance, route: Route, services: Services): void {
  const { method, path, access } = route;
  const isPost = method === 'POST';
  const readInput = route.input && compileEnvelope(route.input);

  server.route<Parts>({
    method,
    url: path,
    bodyLimit: route.maxBodyBytes?.(services.settings) ?? LIMITS.smallBodyBytes,
    onRequest: admission(route, services),
    async handler(request, reply) {
      const identity = request.getDecorator<Identity | undefined>('identity');
      const { body = NO_BODY, headers, params, query, socket } = request;
      const signature = headers[SIGNATURE_HEADER];
      const needsSignature = access !== 'operator' && services.settings.requireSignature;
      if (isPost && identity && (needsSignature || signature !== undefined))
        await checkSignature(services, signature, identity.token, body);

      const input = readInput?.(isPost ? parseBody(body, route.isBodyOptional) : Object.entries(query)) ?? {};
      const response = await route.handle({ identity, id: idOf(params), input, headers, socket }, services);
      if ('stream' in response) return openStream(request, reply, response);
      if (response.headers) reply.headers(response.headers);
      if (!isPost) reply.header('cache-control', 'no-store');
      if (services.isDraining) reply.header('connection', 'close');
      reply.code(response.status).type('application/json; charset=utf-8');
      return response.body;
    },
  });
}

function openStream({ method }: FastifyRequest, reply: FastifyReply, { stream }: StreamResponse): void {
  reply.hijack();
  reply.raw.writeHead(200, {
    'content-type': 'text/event-stream; charset=utf-8',
    'cache-control': 'no-store',
    // Else nginx would hold events back.
    'x-accel-buffering': 'no',
    connection: 'close',
  });
  if (method === 'HEAD') reply.raw.end();
  else stream(reply.raw);
}

/** Only an operator may need a look in the store, so only their routes wait on a promise. */
function admission({ access }: Route, services: Services): onRequestHookHandler {
  if (access === 'operator')
    return async (request) =>
      admit(request, await identifyOperator(services, request.headers, request.method));
  return (request, _, done) => {
    const { authorization } = request.headers;
    admit(request, access === 'public' ? undefined : services.keyring.authenticate(authorization, access));
    done();
  };
}

function admit(request: FastifyRequest, identity: Identity | undefined): void {
  request.setDecorator('identity', identity);
  // Every body is JSON, whatever it claims to be: `curl -d` calls it a form.
  request.raw.headers['content-type'] = undefined;
}

function idOf({ id: actionId, run_id: runId }: Parts['Params']): string {
  const id = actionId ?? runId;
  if (id === undefined || (actionId === undefined ? RUN_ID : ACTION_ID).test(id)) return id ?? '';
  throw new SallyportError('not_found', `${quoted(id)} is not a valid id`);
}
