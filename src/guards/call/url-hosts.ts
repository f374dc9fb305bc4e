/** Finds the hosts that a text could send a tool to. Where URL parsers disagree, every reading counts. */
import { isIP } from 'node:net';
import { domainOf } from '../text/mailboxes.js';

const LONGEST_AUTHORITY = 2048;
/** Browsers read `https:host` and `https:\\host` as they read `https://host`. */
const SCHEME = String.raw`\b(?:https?|wss?|ftp):[/\\]*|\w:\/\/+`;
const NO_SCHEME = String.raw`(?<![\w:/\\.*-])\/\/+|^\s*[/\\]{2,}`;
/** A quote ends a URL in HTML or JSON, but not when more of a host follows it, as in a shell. */
const AUTHORITY = String.raw`(?:[^\s/?#<>"]|"(?=[\w.@-])){1,${LONGEST_AUTHORITY}}`;
const URLS = new RegExp(`(?:(${SCHEME})|${NO_SCHEME})(${AUTHORITY})?`, 'gi');
/** Tells `//example.com` from `//comment`. */
const HOST_LIKE = /[\p{L}\p{N}][.。．｡][\p{L}\p{N}]|^\[[\da-f]*:|^localhost\b/iu;
const WITHOUT_CLOSING_PUNCTUATION = /^\[[^\]]*\](?::\d+)?(?=\W*$)|^.*[\p{L}\p{N}]/su;
/** What a browser takes for the authority, once tabs and line breaks are gone. */
const WEB_AUTHORITY = /^(?:(?:https?|wss?|ftp):|(?:file:)?[/\\]{2})[/\\]*([^/\\?#]*)/i;
/** To a browser this is a link to the host `ts-check`, when another comment or nothing follows it. */
const PRAGMA = /^\s*\/\/[ \t]*@(ts-(?:no)?check)(?:\s|$)/;

/** Each host as it is written, perhaps with its port. */
export function* hostsIn(text: string): Iterable<string> {
  const whole = hostOfWhole(text);
  if (whole && whole !== PRAGMA.exec(text)?.[1]) yield whole;
  for (const { 0: url, 1: scheme, 2: authority, index } of text.matchAll(URLS)) {
    if (!authority) continue;
    const isWholeValue = index === 0 && !/\s/.test(text);
    if (!scheme && !isWholeValue && !HOST_LIKE.test(authority)) continue;
    if (authority.length === LONGEST_AUTHORITY) yield url;
    // A backslash ends the host for a browser, and is one more character of the user name for curl.
    for (const reading of new Set([authority, authority.split('\\', 1).join('')])) {
      const host = WITHOUT_CLOSING_PUNCTUATION.exec(reading.slice(reading.lastIndexOf('@') + 1))?.[0];
      if (host) yield host;
    }
  }
}

/** Where a browser goes when it is given the whole text, also as a link that has no scheme. */
export function hostOfWhole(text: string): string | undefined {
  const url = withoutOuterControls(text).replace(/[\t\n\r]/g, '');
  const authority = WEB_AUTHORITY.exec(url)?.[1];
  const host = authority?.slice(authority.lastIndexOf('@') + 1) ?? '';
  // Converting an international name takes quadratic time. No parser accepts one with a space.
  if (host.length > LONGEST_AUTHORITY) return host.includes(' ') ? undefined : host;
  return URL.parse(/^[/\\]{2}/.test(url) ? `https:${url}` : url)?.hostname;
}

function withoutOuterControls(text: string): string {
  let [start, end] = [0, text.length];
  while (start < end && text.charAt(start) <= ' ') start += 1;
  while (start < end && text.charAt(end - 1) <= ' ') end -= 1;
  return text.slice(start, end);
}

/** A name or an address, with or without a port, in the form in which hosts are compared. */
export function canonicalHost(hostAndPort: string): string | undefined {
  if (hostAndPort.length > LONGEST_AUTHORITY) return undefined;
  const url = `http://${isIP(hostAndPort) === 6 ? `[${hostAndPort}]` : hostAndPort}`;
  if (/[\s/\\?#@]/.test(hostAndPort) || !URL.canParse(url)) return undefined;
  const { hostname } = new URL(url);
  return hostname.startsWith('[') || isIP(hostname) ? hostname : domainOf(hostname);
}
