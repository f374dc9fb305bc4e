import { createHmac } from 'node:crypto';

export const SIGNATURE_HEADER = 'x-draftcat-signature';

/** The hex HMAC of a request: its time in unix seconds, a dot and its raw body, keyed by its token. */
export function requestMac(token: string, unixSeconds: string, body: Uint8Array | string): string {
  return createHmac('sha256', token).update(`${unixSeconds}.`).update(body).digest('hex');
}
