import { fetch as send } from 'undici';
import { abortable } from './abortable.js';
import { checkedAgent } from './connect.js';
import { type Hop, REDIRECT_STATUSES, redirected } from './redirects.js';
import { EgressError } from './refusal.js';
import { admitUrl, type EgressOptions, type Rules, rulesOf } from './rules.js';

/** Makes a `fetch` that reaches only the allowed hosts, at public addresses, wherever it is redirected. */
export function guardedFetch(options: EgressOptions): typeof fetch {
  const rules = rulesOf(options);
  return async (input, init) => {
    const given = input instanceof Request ? input : undefined;
    // Before `Request` sees it, whose errors quote the whole URL.
    const url = admitUrl(rules, given?.url ?? String(input));
    const request = new Request(given ?? url, init);
    // Not `request.signal`, which stops following once `request` is collected.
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
      // A header arrives a byte a character, and servers write this one in UTF-8.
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
    // It closes once the body has been read.
    void dispatcher.close();
  }
}
