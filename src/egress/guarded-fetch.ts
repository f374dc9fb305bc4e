import { addAbortListener } from 'node:events';
import { isIP, type LookupFunction } from 'node:net';
import { Agent, fetch as send } from 'undici';
import { quoted } from '../wire/visible.js';
import { admitUrl, EgressError, type EgressOptions, hostOf, mayReach, type Rules, rulesOf } from './rules.js';

/** Makes a `fetch` that reaches only the allowed hosts, at public addresses, wherever it is redirected. */
export function guardedFetch(options: EgressOptions): typeof fetch {
  const rules = rulesOf(options);
  return async (input, init) => {
    const given = input instanceof Request ? input : undefined;
    // The URL is checked before `Request` sees it, because the errors of `Request` quote the whole URL.
    const url = admitUrl(rules, given?.url ?? String(input));
    const request = new Request(given ?? url, init);
    // `request.signal` is not used, because it stops following the caller's once `request` is collected.
    const signal = init?.signal ?? given?.signal;
    signal?.throwIfAborted();
    const body = request.body ? await abortable(request.arrayBuffer(), signal) : undefined;
    const maxRedirects = request.redirect === 'error' ? 0 : rules.maxRedirects;

    let hop: Hop = { url, method: request.method, headers: [...request.headers], body };
    for (let redirects = 0; ; redirects += 1) {
      const response = await sendHop(rules, hop, signal);
      const location = response.headers.get('location');
      if (location === null || !REDIRECT_STATUSES.includes(response.status) || request.redirect === 'manual')
        return Object.defineProperty(response, 'redirected', { value: redirects > 0 });
      await response.body?.cancel();
      if (redirects === maxRedirects)
        throw new EgressError(
          'too_many_redirects',
          `${url.origin} redirects more than ${maxRedirects} times`,
        );
      // Headers are decoded as Latin-1, but servers write this one in UTF-8.
      const target = Buffer.from(location, 'latin1').toString();
      hop = redirected(hop, response.status, admitUrl(rules, target, hop.url));
    }
  };
}

async function sendHop(
  rules: Rules,
  { url, ...hop }: Hop,
  signal: AbortSignal | undefined,
): Promise<Response> {
  const dispatcher = await checkedAgent(rules, url, signal);
  try {
    return (await send(url, { ...hop, signal, dispatcher, redirect: 'manual' })) as Response;
  } finally {
    // The agent closes only after the body has been read.
    void dispatcher.close();
  }
}

interface Hop {
  url: URL;
  method: string;
  headers: [name: string, value: string][];
  body?: ArrayBuffer;
}

const REDIRECT_STATUSES = [301, 302, 303, 307, 308];

/** Only these headers follow a redirect to another origin. Any other may be a credential. */
const HARMLESS = /^(accept(-encoding|-language)?|content-(encoding|language|type)|range|user-agent)$/;

/** The request that follows a redirect. Its method changes as the Fetch standard says. */
function redirected(hop: Hop, status: number, url: URL): Hop {
  const headers = hop.headers.filter(([name]) => url.origin === hop.url.origin || HARMLESS.test(name));
  const becomesGet = status === 303 ? hop.method !== 'HEAD' : status < 303 && hop.method === 'POST';
  if (!becomesGet) return { ...hop, url, headers };
  return { url, method: 'GET', headers: headers.filter(([name]) => !name.startsWith('content-')) };
}

/** Resolves the host, checks its addresses, and returns an agent that connects to those addresses only. */
async function checkedAgent(rules: Rules, url: URL, signal: AbortSignal | undefined): Promise<Agent> {
  const host = hostOf(url);
  const addresses = isIP(host) ? [host] : await abortable(resolveInTime(rules, host), signal);
  if (addresses.length === 0) throw new EgressError('dns_failed', `${quoted(host)} has no address`);
  // The address stays out of the message, which a model may read: it would map the private network.
  if (!addresses.every((address) => mayReach(rules, address)))
    throw new EgressError('address_not_public', `${quoted(host)} has an address that is not public`);

  const answers = addresses.map((address) => ({ address, family: isIP(address) }));
  const lookup: LookupFunction = (_hostname, _options, done) => process.nextTick(done, null, answers);
  // With `autoSelectFamily`, Node asks `lookup` for a list and tries each address in turn.
  return new Agent({ connect: { lookup, autoSelectFamily: true, ca: rules.ca } });
}

async function resolveInTime({ resolve, dnsTimeoutMs }: Rules, host: string): Promise<readonly string[]> {
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(), dnsTimeoutMs);
  try {
    return await abortable(Promise.resolve(resolve(host)), deadline.signal);
  } catch (cause) {
    throw deadline.signal.aborted
      ? new EgressError('dns_timeout', `${quoted(host)} did not resolve within ${dnsTimeoutMs} ms`)
      : new EgressError('dns_failed', `${quoted(host)} did not resolve`, { cause });
  } finally {
    clearTimeout(timer);
  }
}

/** Stops waiting for work that cannot itself be stopped, such as a DNS lookup. */
function abortable<Result>(work: Promise<Result>, signal: AbortSignal | undefined): Promise<Result> {
  return new Promise((resolve, reject) => {
    const listener = signal && addAbortListener(signal, () => reject(signal.reason));
    work.then(resolve, reject).finally(() => listener?.[Symbol.dispose]());
  });
}
