import { LIMITS } from '../wire/limits.js';
import type { Refusal } from './refusals.js';

/** The parts of a pending action that hold argument values, and so stay out of the store. */
export interface HeldCall {
  /** Canonical JSON. */
  args: string;
  liveReason: string;
}

/** The calls that wait for a human, by action id, within the limits on their number and size. */
export class HeldCalls {
  private readonly calls = new Map<string, HeldCall>();
  private bytes = 0;

  get(actionId: string): HeldCall | undefined {
    return this.calls.get(actionId);
  }

  /** Why one more call does not fit, if it does not. */
  refuse(args: string): Refusal | undefined {
    if (this.calls.size >= LIMITS.openApprovals) {
      return {
        rule: 'limit.open_approvals',
        reason: `the limit of ${LIMITS.openApprovals} open approvals is reached`,
      };
    }
    if (this.bytes + Buffer.byteLength(args) > LIMITS.heldArgumentBytes) {
      const reason = `the limit of ${LIMITS.heldArgumentBytes} bytes of arguments in open approvals is reached`;
      return { rule: 'limit.open_approvals', reason };
    }
    return undefined;
  }

  /** Returns the way to take it back. */
  hold(actionId: string, call: HeldCall): () => void {
    const before = this.calls.get(actionId);
    this.replace(actionId, call);
    return () => {
      if (this.calls.get(actionId) === call) this.replace(actionId, before);
    };
  }

  release(actionId: string): void {
    this.replace(actionId, undefined);
  }

  private replace(actionId: string, call: HeldCall | undefined): void {
    this.bytes +=
      Buffer.byteLength(call?.args ?? '') - Buffer.byteLength(this.calls.get(actionId)?.args ?? '');
    if (call) this.calls.set(actionId, call);
    else this.calls.delete(actionId);
  }
}
