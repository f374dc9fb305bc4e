/** The keys under which a run remembers what a human has vouched for. */
import { hashJson } from '../../wire/hash.js';
import type { GuardedCall } from '../guard.js';
import type { Destination, Destinations } from './destinations.js';

export function approvedUseKey(tool: string, { argument, kind, canonical }: Destination): string {
  return `approved use ${JSON.stringify([tool, argument, kind, canonical])}`;
}

/** Where no destinations tell one call from another, the approval covers these very arguments. */
export function approvedIntentKey({ tool, args }: GuardedCall, { found, unreadable }: Destinations): string {
  const isTold = found.length > 0 && unreadable.length === 0;
  const scope = isTold ? found.map((destination) => approvedUseKey(tool, destination)).sort() : args;
  return `approved intent ${hashJson([tool, scope])}`;
}
