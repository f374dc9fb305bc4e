export interface Hop {
  url: URL;
  method: string;
  headers: [name: string, value: string][];
  body?: ArrayBuffer;
}

export const REDIRECT_STATUSES = [301, 302, 303, 307, 308];

/** Any other header may be a credential, as `X-Api-Key` is. */
const HARMLESS = /^(accept(-encoding|-language)?|content-(encoding|language|type)|range|user-agent)$/;

/** The request that follows a redirect. Its method changes as the Fetch standard says. */
export function redirected(hop: Hop, status: number, url: URL): Hop {
  const headers = hop.headers.filter(([name]) => url.origin === hop.url.origin || HARMLESS.test(name));
  const becomesGet = status === 303 ? hop.method !== 'HEAD' : status < 303 && hop.method === 'POST';
  if (!becomesGet) return { ...hop, url, headers };
  return { url, method: 'GET', headers: headers.filter(([name]) => !name.startsWith('content-')) };
}
