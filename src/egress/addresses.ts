import { isIP } from 'node:net';
import ipaddr from 'ipaddr.js';

export type Address = ipaddr.IPv4 | ipaddr.IPv6;

const GLOBAL_UNICAST = ipaddr.parseCIDR('2000::/3');
const NAT64 = ipaddr.parseCIDR('64:ff9b::/96');

/** Whether this is an ordinary address of the internet. What is not an IP address in standard form is not. */
export function isPublicAddress(address: string): boolean {
  const parsed = destinationOf(address);
  if (parsed?.range() !== 'unicast') return false;
  return parsed.kind() === 'ipv4' || parsed.match(GLOBAL_UNICAST);
}

/** Where a packet ends up: for a mapped or a NAT64 address, that is the IPv4 address inside. */
export function destinationOf(address: string): Address | undefined {
  const family = isIP(address);
  if (family === 4) return ipaddr.parse(address);
  if (family === 0 || address.includes('%')) return undefined;
  // Through `URL`, which writes it in hex: ipaddr.js would take `::a.b.c.d` for `::ffff:a.b.c.d`.
  const parsed = ipaddr.parse(hostOf(new URL(`http://[${address}]`)));
  const wrapsIPv4 = parsed.range() === 'ipv4Mapped' || parsed.match(NAT64);
  return wrapsIPv4 ? ipaddr.fromByteArray(parsed.toByteArray().slice(-4)) : parsed;
}

/** A name, or an address without its brackets. */
export function hostOf({ hostname }: URL): string {
  return hostname.replace(/^\[|\]$/g, '');
}
