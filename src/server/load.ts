import { LIMITS } from '../wire/limits.js';

/** How far along a call is. The further, the more is lost by turning its request away. */
export type Stage = 'new' | 'waiting' | 'permitted';

/** How much of the limits may be in use when a request of each stage is let in. */
const SHARES: Record<Stage, number> = { new: 0.5, waiting: 0.75, permitted: 1 };

/** The agents' requests that the gate is working on. */
export class Load {
  requests = 0;
  bytes = 0;

  /** The limit that one more request would pass, if any. */
  limitPassedBy(stage: Stage, bytes: number): string | undefined {
    const maxRequests = LIMITS.requestsInFlight * SHARES[stage];
    const maxBytes = LIMITS.bytesInFlight * SHARES[stage];
    if (this.requests >= maxRequests) return `${maxRequests} requests`;
    // The count alone bounds small bodies, so large ones cannot crowd out a consume.
    if (bytes > LIMITS.smallBodyBytes && this.bytes + bytes > maxBytes) return `${maxBytes} bytes`;
    return undefined;
  }

  enter(bytes: number): void {
    this.requests += 1;
    this.bytes += bytes;
  }

  leave(bytes: number): void {
    this.requests -= 1;
    this.bytes -= bytes;
  }
}
