import { type Dispatcher, request as send } from 'undici';
import type { Answer, PendingApproval, ResultAnswer } from '../../src/wire/answer.js';
import { writeJson } from '../../src/wire/write-json.js';

export interface RequestOptions {
  /** Default POST when there is a body, else GET. */
  method?: string;
  /** Text and bytes go as they are. Anything else goes as JSON, with bigints digit for digit. */
  body?: unknown;
  /** Default the first operator's under `/operator`, else the agents'. `null` sends none. */
  token?: string | null;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

/** An answer with its HTTP `status`. A plain-text refusal has its text in `error`. */
export type HttpAnswer = Answer & { status: number; error?: string };
/** An earlier answer, a pending approval, or an id. */
type Target = { action_id?: string; binding_hash?: string } | string;
type Fields = Record<string, unknown>;

export interface Connection {
  url: string;
  agentToken: string;
  operatorToken?: string;
  dispatcher?: Dispatcher;
}

/** Speaks to a gate over HTTP. `connection` is asked at each request, so that it can follow a restart. */
export function gateClient(connection: () => Connection) {
  async function request(path: string, options: RequestOptions = {}) {
    const { url, agentToken, operatorToken, dispatcher } = connection();
    const { body, signal, token = path.startsWith('/operator') ? operatorToken : agentToken } = options;
    const response = await send(url + path, {
      method: options.method ?? (body === undefined ? 'GET' : 'POST'),
      headers: { ...(token && { authorization: `Bearer ${token}` }), ...options.headers },
      body:
        body === undefined || typeof body === 'string' || body instanceof Uint8Array ? body : writeJson(body),
      signal,
      dispatcher,
    });
    const { statusCode: status, headers } = response;
    const text = await response.body.text();
    const isJson = text !== '' && headers['content-type']?.includes('json');
    return { status, headers, text, json: isJson ? JSON.parse(text) : undefined };
  }

  async function answer(path: string, options?: RequestOptions): Promise<HttpAnswer> {
    const { status, text, json } = await request(path, options);
    return { ...(json ?? { error: text.trim() }), status };
  }

  const idOf = (target: Target) => (typeof target === 'string' ? target : target.action_id);
  const withBinding =
    (verb: string, defaults?: Fields) => (target: Target, fields?: Fields, options?: RequestOptions) => {
      const bound = typeof target === 'string' ? {} : { binding_hash: target.binding_hash };
      const body = { ...bound, ...defaults, ...fields };
      return answer(`/gate/tool-call/${idOf(target)}/${verb}`, { body, ...options });
    };
  const decision = (verb: string) => (target: Target, body?: Fields, options?: RequestOptions) =>
    answer(`/operator/actions/${idOf(target)}/${verb}`, { method: 'POST', body, ...options });

  const aboutRun = (runId: string, verb: string, body?: Fields, options?: RequestOptions) =>
    answer(`/gate/runs/${encodeURIComponent(runId)}/${verb}`, { method: 'POST', body, ...options });

  return {
    request,
    /** Sync unless the body says otherwise, so a call that needs a human stays open until one decides. */
    ask: (body: unknown, options?: RequestOptions) => answer('/gate/tool-call', { body, ...options }),
    poll: (target: Target, { wait, ...options }: RequestOptions & { wait?: string } = {}) =>
      answer(`/gate/tool-call/${idOf(target)}${wait === undefined ? '' : `?wait=${wait}`}`, options),
    consume: withBinding('consume'),
    revoke: withBinding('revoke'),
    complete: withBinding('complete', { status: 'succeeded' }),
    result: (target: Target, content: unknown, fields?: Fields, options?: RequestOptions) =>
      withBinding('result', { content })(target, fields, options) as Promise<HttpAnswer & ResultAnswer>,
    input: (runId: string, text: string, fields?: Fields, options?: RequestOptions) =>
      aboutRun(runId, 'input', { text, ...fields }, options),
    endRun: (runId: string, fields?: Fields, options?: RequestOptions) =>
      aboutRun(runId, 'end', fields, options),
    approve: decision('approve'),
    deny: decision('deny'),
    pending: async (): Promise<PendingApproval<unknown>[]> =>
      (await request('/operator/pending')).json.pending,
  };
}
