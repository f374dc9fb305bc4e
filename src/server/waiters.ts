import type { Socket } from 'node:net';
import type { ActionAddress } from '../machines/actions.js';
import type { Engine } from '../machines/engine.js';
import type { Answer } from '../wire/answer.js';

/** Time for the sweeper to expire an action. If it cannot, the hold ends by itself and finds out why. */
const PAST_DEADLINE_MS = 2000;
/** A longer timer would fire at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export interface Hold {
  /** A `sync` ask withdraws its action by hanging up, a `bounded` one does not, and a `poll` only watches. */
  kind: 'sync' | 'bounded' | 'poll';
  address: ActionAddress;
  socket: Socket;
  waitMs?: number;
  /** Called when nothing is left to do but wait. */
  park(): void;
}

interface Waiter {
  kind: Hold['kind'];
  wake: () => void;
}

/** The requests that are held until their action is decided. */
export class Waiters {
  private readonly byAction = new Map<string, Set<Waiter>>();
  private readonly unsubscribe: () => void;
  private isReleased = false;

  constructor(
    private readonly engine: Engine,
    private readonly clock: () => number,
  ) {
    this.unsubscribe = engine.subscribe((event) => {
      if (event.type === 'action' && event.to !== 'pending') this.wake(event.actionId);
    });
  }

  /** How a pending action stands once it is decided, the wait is over, or the gate is stopping. */
  async hold(pending: Answer, hold: Hold): Promise<Answer> {
    // The id that was asked about may be a second name for the action, and events carry the first.
    const address = { ...hold.address, actionId: pending.action_id ?? hold.address.actionId };
    const untilDeadlineMs = Date.parse(pending.expires_at ?? '') - this.clock() + PAST_DEADLINE_MS;
    const waitMs = Math.min(hold.waitMs ?? untilDeadlineMs, untilDeadlineMs, LONGEST_TIMER_MS);
    const { woken, leave } = this.join({ ...hold, address, waitMs });
    try {
      // A decision made before joining sent its event to nobody.
      const answer = await this.engine.call('poll', address);
      if (answer.state !== 'pending' || this.isReleased) return answer;
      hold.park();
      await woken;
    } finally {
      leave();
    }
    if (hold.kind === 'sync' && hold.socket.destroyed && !this.isReleased)
      await this.engine.call('hangUp', { ...address, watched: this.isWatched(address.actionId) });
    return this.engine.call('poll', address);
  }

  /** Ends every hold, now and from now on, and withdraws nothing. */
  release(): void {
    this.isReleased = true;
    this.unsubscribe();
    for (const actionId of this.byAction.keys()) this.wake(actionId);
  }

  private join({ kind, address: { actionId }, socket, waitMs }: Hold): {
    woken: Promise<void>;
    leave: () => void;
  } {
    let wake = (): void => {};
    const woken = new Promise<void>((resolve) => {
      wake = resolve;
    });
    const waiter = { kind, wake };
    const others = this.byAction.get(actionId) ?? new Set();
    this.byAction.set(actionId, others.add(waiter));
    const timer = setTimeout(wake, waitMs);
    socket.once('close', wake);
    if (socket.destroyed) wake();

    const leave = (): void => {
      clearTimeout(timer);
      socket.off('close', wake);
      others.delete(waiter);
      if (others.size === 0) this.byAction.delete(actionId);
    };
    return { woken, leave };
  }

  private wake(actionId: string): void {
    for (const waiter of this.byAction.get(actionId) ?? []) waiter.wake();
  }

  private isWatched(actionId: string): boolean {
    return [...(this.byAction.get(actionId) ?? [])].some(({ kind }) => kind === 'poll');
  }
}
