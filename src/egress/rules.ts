import { lookup } from 'node:dns/promises';
import { isIP } from 'node:net';
import { domainToASCII } from 'node:url';
import ipaddr from 'ipaddr.js';
import { quoted } from '../wire/visible.js';

export type EgressRefusal =
  | 'bad_url'
  | 'host_not_allowed'
  | 'port_not_allowed'
  | 'address_not_public'
  | 'dns_failed'
  | 'dns_timeout'
  | 'downgrade'
  | 'too_many_redirects';

/** Why a request was not sent. The message holds no path, query or header, since those may hold secrets. */
export class EgressError extends Error {
  override readonly name = 'EgressError';

  constructor(
    readonly code: EgressRefusal,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

export interface EgressOptions {
  /** Domains, each with its subdomains, and IP addresses. */
  allow: readonly string[];
  /** Default: 443 for https and 80 for http. */
  ports?: readonly number[];
  /** CIDR ranges that may be reached although they are not public. */
  privateRanges?: readonly string[];
  /** Default 5. */
  maxRedirects?: number;
  /** Default 2000. */
  dnsTimeoutMs?: number;
  /** Gives every address of a name. Default: the system's resolver. */
  resolve?: (hostname: string) => Promise<readonly string[]>;
  /** PEM certificates to trust in place of Node's. */
  ca?: string;
}

export interface Rules extends Pick<EgressOptions, 'ports' | 'ca'> {
  hosts: string[];
  ranges: [Address, number][];
  maxRedirects: number;
  dnsTimeoutMs: number;
  resolve: NonNullable<EgressOptions['resolve']>;
}

const DOMAIN = /^[\p{L}\p{M}\p{N}_-]+(\.[\p{L}\p{M}\p{N}_-]+)*$/u;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export function rulesOf(options: EgressOptions): Rules {
  if (!Array.isArray(options?.allow) || options.allow.length === 0)
    throw new TypeError('`allow` must list at least one host');
  const { allow, ports, privateRanges = [], maxRedirects = 5, dnsTimeoutMs = 2000, ca } = options;
  return {
    hosts: allow.map(allowedHostOf),
    ports: ports?.map((port) => wholeNumber('ports', port, 1, 65_535)),
    ranges: privateRanges.map(rangeOf),
    maxRedirects: wholeNumber('maxRedirects', maxRedirects, 0, 20),
    dnsTimeoutMs: wholeNumber('dnsTimeoutMs', dnsTimeoutMs, 1, LONGEST_TIMER_MS),
    resolve: options.resolve ?? resolveWithSystem,
    ca,
  };
}

/** Parses a URL, and throws unless the rules allow it. `from` is the URL that redirects to it. */
export function admitUrl({ hosts, ports }: Rules, text: string, from?: URL): URL {
  const url = URL.parse(text, from?.href);
  if (!url || !/^https?:$/.test(url.protocol))
    throw new EgressError(
      'bad_url',
      `${from ? 'the redirect' : 'the request'} is not to an http or https URL`,
    );
  if (url.username || url.password)
    throw new EgressError('bad_url', `the URL for ${url.host} holds credentials: send them in a header`);
  if (from?.protocol === 'https:' && url.protocol === 'http:')
    throw new EgressError('downgrade', `${from.origin} redirects to ${url.origin}, which is not encrypted`);

  const host = hostOf(url).replace(/\.$/, '');
  if (!hosts.some((allowed) => host === allowed || host.endsWith(`.${allowed}`)))
    throw new EgressError('host_not_allowed', `host ${quoted(host)} is not in \`allow\``);
  const usualPort = url.protocol === 'https:' ? 443 : 80;
  const port = Number(url.port || usualPort);
  if (!(ports ?? [usualPort]).includes(port))
    throw new EgressError('port_not_allowed', `port ${port} of ${quoted(host)} is not in \`ports\``);
  return url;
}

export function mayReach({ ranges }: Rules, address: string): boolean {
  const parsed = destinationOf(address);
  const isListed = ranges.some((range) => parsed?.kind() === range[0].kind() && parsed.match(range));
  return isListed || isPublicAddress(address);
}

/** Writes an entry of `allow` the way that `URL` writes a host. */
function allowedHostOf(entry: string): string {
  const typed = entry.trim().replace(/^\[(.*)\]$|\.$/, '$1');
  const host =
    isIP(typed) === 6 ? domainToASCII(`[${typed}]`).slice(1, -1) : DOMAIN.test(typed) && domainToASCII(typed);
  if (host) return host;
  throw new TypeError(
    '`allow` takes hosts such as "example.com", with no scheme, port, path or `*`: subdomains are included',
  );
}

function rangeOf(cidr: string): [Address, number] {
  if (isIP(cidr.replace(/\/\d+$/, '')) && ipaddr.isValidCIDR(cidr)) return ipaddr.parseCIDR(cidr);
  throw new TypeError(`\`privateRanges\` takes ranges such as "10.2.0.0/16", not ${quoted(cidr)}`);
}

function wholeNumber(option: string, value: number, least: number, most: number): number {
  if (Number.isInteger(value) && value >= least && value <= most) return value;
  throw new TypeError(`\`${option}\` takes whole numbers from ${least} to ${most}`);
}

async function resolveWithSystem(hostname: string): Promise<string[]> {
  return (await lookup(hostname, { all: true })).map(({ address }) => address);
}

type Address = ipaddr.IPv4 | ipaddr.IPv6;

const GLOBAL_UNICAST = ipaddr.parseCIDR('2000::/3');
const NAT64 = ipaddr.parseCIDR('64:ff9b::/96');

/** Whether this is an ordinary address of the internet. Text that is not a standard IP address is not. */
export function isPublicAddress(address: string): boolean {
  const parsed = destinationOf(address);
  if (parsed?.range() !== 'unicast') return false;
  return parsed.kind() === 'ipv4' || parsed.match(GLOBAL_UNICAST);
}

/** Where a packet ends up: for a mapped or a NAT64 address, that is the IPv4 address inside. */
function destinationOf(address: string): Address | undefined {
  const family = isIP(address);
  if (family === 4) return ipaddr.parse(address);
  if (family === 0 || address.includes('%')) return undefined;
  // `URL` rewrites the address in hex first, because ipaddr.js would take `::a.b.c.d` for `::ffff:a.b.c.d`.
  const parsed = ipaddr.parse(hostOf(new URL(`http://[${address}]`)));
  const wrapsIPv4 = parsed.range() === 'ipv4Mapped' || parsed.match(NAT64);
  return wrapsIPv4 ? ipaddr.fromByteArray(parsed.toByteArray().slice(-4)) : parsed;
}

/** The URL's host name, or its IP address without brackets. */
export function hostOf({ hostname }: URL): string {
  return hostname.replace(/^\[|\]$/g, '');
}
