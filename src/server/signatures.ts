import { timingSafeEqual } from 'node:crypto';
import { formatDuration } from '../wire/duration.js';
import { SallyportError } from '../wire/errors.js';
import { requestMac } from '../wire/signature.js';
import type { Services } from './route.js';

const HEADER = /^t=(\d{1,12}), ?v1=([0-9a-f]{64})$/;

/** Throws unless the signature is well formed, recent, unused, and made with `token` over `body`. */
export async function checkSignature(
  { engine, settings: { maxSkewMs }, clock }: Services,
  header: string | string[] | undefined,
  token: string,
  body: Uint8Array,
): Promise<void> {
  if (header === undefined) refuse('is required');
  const [, unixSeconds, mac] = HEADER.exec(String(header)) ?? [];
  if (!unixSeconds || !mac) refuse('must read t=<unix seconds>,v1=<64 lowercase hex digits>');

  const signedAtMs = Number(unixSeconds) * 1000;
  if (Math.abs(clock() - signedAtMs) > maxSkewMs)
    refuse(`has a time more than ${formatDuration(maxSkewMs)} from the gate's`);
  if (!timingSafeEqual(Buffer.from(mac), Buffer.from(requestMac(token, unixSeconds, body))))
    refuse('does not match this body and token');

  // The record outlives the time window, so that a replay in the window's last instant still finds it.
  const isFresh = await engine.call('spendSignature', {
    mac,
    signedAtMs,
    staleAtMs: signedAtMs + 2 * maxSkewMs,
  });
  if (!isFresh) refuse('has been used before; sign again with a later time');
}

function refuse(problem: string): never {
  throw new SallyportError('unauthorized', `X-Draftcat-Signature ${problem}`);
}
