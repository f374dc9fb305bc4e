import { isIP, type LookupFunction } from 'node:net';
import { Agent } from 'undici';
import { quoted } from '../wire/visible.js';
import { abortable } from './abortable.js';
import { hostOf } from './addresses.js';
import { EgressError } from './refusal.js';
import { mayReach, type Rules } from './rules.js';

/** A way to `url` that leads only to addresses that were checked just now. The name is not resolved again. */
export async function checkedAgent(rules: Rules, url: URL, signal: AbortSignal | undefined): Promise<Agent> {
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
