import type { IncomingHttpHeaders } from 'node:http';
import { SallyportError } from '../../wire/errors.js';

/** Refuses what another page made the browser send. To `SameSite`, another port is the same site. */
export function checkOrigin(headers: IncomingHttpHeaders, method: string): void {
  if (!isOwn(headers, method === 'POST'))
    throw new SallyportError(
      'forbidden',
      "this request did not come from the console's own origin; a proxy must pass on `Host` and `Origin`",
    );
}

function isOwn({ host, origin, 'sec-fetch-site': site }: IncomingHttpHeaders, isChange: boolean): boolean {
  // `none` is an address that the operator typed.
  if (site !== undefined) return site === 'same-origin' || (site === 'none' && !isChange);
  // Over plain HTTP beyond loopback, browsers send only `Origin`, and leave it off their own reads.
  if (origin === undefined) return !isChange;
  return URL.canParse(origin) && new URL(origin).host === host;
}
