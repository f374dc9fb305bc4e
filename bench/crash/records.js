import { setTimeout as sleep } from 'node:timers/promises';
import { Agent, request } from 'undici';
import { TOKENS } from './policy.js';

const PATIENCE_MS = 60_000;
const RETRY_MS = 20;

const ROUTES = {
  ask: () => ['POST', '/gate/tool-call'],
  poll: (id) => ['GET', `/gate/tool-call/${id}`],
  consume: (id) => ['POST', `/gate/tool-call/${id}/consume`],
  revoke: (id) => ['POST', `/gate/tool-call/${id}/revoke`],
  complete: (id) => ['POST', `/gate/tool-call/${id}/complete`],
  approve: (id) => ['POST', `/operator/actions/${id}/approve`],
  deny: (id) => ['POST', `/operator/actions/${id}/deny`],
  grant: () => ['POST', '/operator/grants'],
  ungrant: (id) => ['POST', `/operator/grants/${id}/end`],
  freeze: () => ['POST', '/operator/freeze'],
  unfreeze: () => ['POST', '/operator/unfreeze'],
  ready: () => ['GET', '/readyz'],
  alive: () => ['GET', '/healthz'],
};

/**
 * A client that writes down every request as `{verb, id, input, url, sentAtMs, endedAtMs}`, with either
 * `{status, answer, retryAfter}` or, if no whole answer came, the cause in `lost`.
 *
 * `urls` is the list of gates that are up. Its owner edits it as they come and go, and requests take turns.
 */
export function recordingClient(urls) {
  const records = [];
  const dispatcher = new Agent({ headersTimeout: PATIENCE_MS });
  const closing = new AbortController();
  let turn = 0;

  async function once(verb, id, input) {
    while (urls.length === 0) await pause();
    const url = urls[turn++ % urls.length];
    const [method, path] = ROUTES[verb](id);
    const token = path.startsWith('/operator') ? TOKENS.operator : TOKENS.agent;
    const record = { verb, id, input, url, sentAtMs: performance.now() };
    records.push(record);
    try {
      const { statusCode, headers, body } = await request(url + path, {
        dispatcher,
        method,
        headers: { authorization: `Bearer ${token}` },
        body: method === 'POST' ? JSON.stringify(input ?? {}) : undefined,
      });
      const answer = await (headers['content-type']?.includes('json') ? body.json() : body.text());
      Object.assign(record, { status: statusCode, answer, retryAfter: headers['retry-after'] });
    } catch (error) {
      record.lost = error.code ?? error.message;
    }
    record.endedAtMs = performance.now();
    return record;
  }

  /** Sends the same request again after a lost answer or a 503, until `isDone` accepts an answer. */
  async function insist(verb, id, input, isDone = () => true) {
    for (let triedMs = 0; ; ) {
      const record = await once(verb, id, input);
      if (!record.lost && record.status !== 503 && isDone(record.answer)) return record.answer;
      // Time with no gate up does not count: on a busy machine, a few starts in a row take minutes.
      triedMs += record.endedAtMs - record.sentAtMs + RETRY_MS;
      if (triedMs > PATIENCE_MS) throw new Error(`the gate did not recover: ${JSON.stringify(record)}`);
      await pause();
    }
  }

  async function pause() {
    await sleep(RETRY_MS);
    closing.signal.throwIfAborted();
  }

  function close() {
    closing.abort();
    return dispatcher.destroy();
  }

  return { records, once, insist, close };
}
