import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { onLoopback } from '../harness/loopback.js';

type Fault = 'lose answer' | 'unavailable' | 'echo' | undefined;

/** Stands before a gate, notes each request, and spoils those for which `faultFor` says so. */
export async function startRelay(
  gateUrl: string,
  faultFor: (path: string, nth: number) => Fault = () => undefined,
) {
  const seen: { path: string; body: Record<string, unknown> }[] = [];
  const server = createServer(async (request, response) => {
    const path = request.url ?? '';
    const body = String(await buffer(request));
    seen.push({ path, body: body ? JSON.parse(body) : {} });
    const fault = faultFor(path, seen.filter((other) => other.path === path).length);
    const authorization = request.headers.authorization ?? '';
    if (fault === 'unavailable') return response.writeHead(503).end('busy');
    if (fault === 'echo') return response.writeHead(400).end(authorization);
    const answer = await fetch(gateUrl + path, {
      method: request.method,
      headers: { authorization },
      body: body || undefined,
    });
    const text = await answer.text();
    return fault === 'lose answer' ? response.destroy() : response.writeHead(answer.status).end(text);
  });
  const { url } = await onLoopback(server);
  const bodiesAt = (ending: string) =>
    seen.filter(({ path }) => path.endsWith(ending)).map(({ body }) => body);
  return { url, bodiesAt };
}
