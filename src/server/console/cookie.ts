import type { IncomingHttpHeaders } from 'node:http';
import { parse, serialize } from 'cookie';
import { SESSION_MS } from '../../wire/session.js';

export function sessionIn(headers: IncomingHttpHeaders): string | undefined {
  return parse(headers.cookie ?? '')[cookieName(headers)] || undefined;
}

/** The header that gives the browser this session or, with none, takes its session away. */
export function setSession(headers: IncomingHttpHeaders, session?: string): Record<string, string> {
  const cookie = serialize(cookieName(headers), session ?? '', {
    httpOnly: true,
    sameSite: 'strict',
    path: '/operator',
    // The browser's own word on TLS holds behind any proxy, with no forwarded header to trust.
    secure: headers.origin?.startsWith('https:'),
    maxAge: session ? SESSION_MS / 1000 : 0,
  });
  return { 'set-cookie': cookie };
}

/** Browsers share cookies between the ports of a host, so two gates there need two names. */
function cookieName({ host = '' }: IncomingHttpHeaders): string {
  const port = /:(\d+)$/.exec(host)?.[1];
  return port ? `sallyport_session_${port}` : 'sallyport_session';
}
