import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ActionAddress } from '../machines/actions.js';
import type { Engine } from '../machines/engine.js';
import type { Answer } from '../wire/answer.js';

/** Time for the sweeper to expire an action. If it cannot, the hold ends by itself and finds out why. */
const PAST_DEADLINE_MS = 2000;
/** A longer timer would fire at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;
const LOOK_AGAIN_MS = 500;

interface Hold {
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
  /** By `performance.now`. */
  untilMs: number;
}

/** The requests that are held until their action is decided. */
export class Waiters {
  private readonly byAction = new Map<string, Set<Waiter>>();
  private readonly unsubscribe: () => void;
  private isReleased = false;
  private gaps = 0;

  constructor(
    private readonly engine: Engine,
    private readonly clock: () => number,
    private readonly isShared: boolean,
  ) {
    this.unsubscribe = engine.subscribe((event) => {
      if (event.type === 'action' && event.to !== 'pending') this.wake(event.actionId);
      if (event.type === 'gap') void this.lookAgain();
    });
  }

  /** How a pending action stands once it is decided, the wait is over, or the gate is stopping. */
  async hold(pending: Answer, hold: Hold): Promise<Answer> {
    // The id that was asked about may be a second name for the action, and events carry the first.
    const address = { ...hold.address, actionId: pending.action_id ?? hold.address.actionId };
    const untilDeadlineMs = Date.parse(pending.expires_at ?? '') - this.clock() + PAST_DEADLINE_MS;
    const waitMs = Math.min(hold.waitMs ?? untilDeadlineMs, untilDeadlineMs, LONGEST_TIMER_MS);
    const { woken, leave } = this.join({ ...hold, address, waitMs });
    const isTold = this.isShared && hold.kind === 'poll';
    try {
      // A decision made before joining sent its event to nobody.
      const answer = await this.engine.call('poll', address);
      if (answer.state !== 'pending' || this.isReleased) return answer;
      if (isTold) await this.tellReplicas(address.actionId);
      hold.park();
      await woken;
    } finally {
      leave();
      if (isTold) await this.tellReplicas(address.actionId);
    }
    if (hold.kind === 'sync' && hold.socket.destroyed && !this.isReleased)
      await this.engine.call('hangUp', { ...address, watched: this.pollsOf(address.actionId).length > 0 });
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
    const waiter = { kind, wake, untilMs: performance.now() + (waitMs ?? 0) };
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

  /** Wakes those whose decision went unheard. It tries until the store answers, or a later gap starts over. */
  private async lookAgain(): Promise<void> {
    this.gaps += 1;
    const gap = this.gaps;
    const unchecked = new Set(this.byAction.keys());
    const check = async (actionId: string): Promise<void> => {
      if (this.byAction.has(actionId) && (await this.engine.call('poll', { actionId })).state !== 'pending')
        this.wake(actionId);
      unchecked.delete(actionId);
    };
    while (unchecked.size > 0 && gap === this.gaps && !this.isReleased) {
      await Promise.allSettled(Array.from(unchecked, check));
      if (unchecked.size > 0) await sleep(LOOK_AGAIN_MS, undefined, { ref: false });
    }
  }

  /** A poll goes on if this fails. At worst, a hang-up elsewhere then withdraws what it waits for. */
  private async tellReplicas(actionId: string): Promise<void> {
    const nowMs = performance.now();
    const forMs = this.pollsOf(actionId).reduce((most, { untilMs }) => Math.max(most, untilMs - nowMs), 0);
    await this.engine.call('watch', { actionId, forMs }).catch(() => {});
  }

  private pollsOf(actionId: string): Waiter[] {
    return [...(this.byAction.get(actionId) ?? [])].filter(({ kind }) => kind === 'poll');
  }
}
