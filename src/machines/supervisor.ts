import { randomBytes } from 'node:crypto';
import type { Policy } from '../policy/policy.js';
import { recordTime } from '../store/clock.js';
import type { Store, Written } from '../store/store.js';
import { type Action, type ActionAddress, findAction, reach, resolveAction, upToDate } from './actions.js';
import { type HeldCalls, heldInMemory, heldInStore } from './approvals/held-calls.js';
import type { GateEvent } from './events.js';
import type { Meters } from './meters.js';
import { type Modules, startModules } from './modules/modules.js';
import type { Auditor } from './queries/auditor.js';
import { ToolQueues } from './queues.js';
import type { Turn } from './turn.js';
import type { EarlyDeadlines } from './upkeep/sweep.js';
import type { Vault } from './vault.js';

/** Gives each command its turn in the store, and lets nothing out of that turn before it is committed. */
export class Supervisor {
  /** Names this process to other replicas. */
  readonly id = randomBytes(4).toString('hex');
  readonly held: HeldCalls;
  readonly queues = new ToolQueues();
  /** An engine that is only attached is never scraped, and so need not load them. */
  meters?: Meters;
  /** Those of `policy`. An engine that is only attached runs none. */
  modules?: Modules;
  /** Only a running gate records the time. */
  keepsTime = false;
  earlyDeadlines: EarlyDeadlines = { setBackMs: 0, actions: [] };

  constructor(
    readonly store: Store,
    readonly vault: Vault,
    readonly auditor: Auditor,
    public policy: Policy,
    readonly publish: (event: GateEvent) => void,
  ) {
    this.held = store.isShared ? heldInStore(vault) : heldInMemory();
    store.listen({
      heard(events) {
        for (const event of events as GateEvent[]) publish({ ...event, isRemote: true });
      },
      missed: () => publish({ type: 'gap' }),
    });
  }

  startModules(policy: Policy): Promise<Modules> {
    const clock = (): Promise<number> => this.store.read((view) => view.nowMs);
    return startModules(policy, clock, (message) => this.publish({ type: 'fault', message }));
  }

  /** A turn in the queue of `tool`. The slot is free again before the commit, so a busy tool still batches. */
  run<Result>(tool: string, work: (turn: Turn) => Result): Promise<Result> {
    const ruleKey = this.policy.ruleFor(tool)?.key;
    return this.take(work, (write) => (ruleKey === undefined ? write() : this.queues.add(ruleKey, write)));
  }

  /** A turn with an action that exists already. */
  async runWith<Result>(
    address: ActionAddress,
    work: (turn: Turn, action: Action) => Result,
  ): Promise<Result> {
    const { binding } = reach(
      await this.store.read((view) => resolveAction(view, address.actionId)),
      address,
    );
    return this.run(binding.tool, (turn) => work(turn, reach(findAction(turn, binding.actionId), address)));
  }

  /** `runWith` for work that counts nothing, and so needs no look for its tool's queue. */
  runOutsideQueue<Result>(
    address: ActionAddress,
    work: (turn: Turn, action: Action) => Result,
  ): Promise<Result> {
    return this.write((turn) => {
      const stored = reach(resolveAction(turn.transaction, address.actionId), address);
      return work(turn, upToDate(turn, stored));
    });
  }

  /** A turn that belongs to no one tool. */
  write<Result>(work: (turn: Turn) => Result): Promise<Result> {
    return this.take(work, (write) => write());
  }

  /** A turn whose changes and events are all thrown away. */
  async rehearse<Result>(work: (turn: Turn) => Result): Promise<Result> {
    const abort = new Error('the rehearsal is over');
    let result!: Result;
    await this.write((turn) => {
      result = work(turn);
      throw abort;
    }).catch((error: unknown) => {
      if (error !== abort) throw error;
    });
    return result;
  }

  private async take<Result>(
    work: (turn: Turn) => Result,
    schedule: (write: () => Promise<Written<Result>>) => Promise<Written<Result>>,
  ): Promise<Result> {
    const events: GateEvent[] = [];
    const undo: (() => void)[] = [];
    const forget = (): void => {
      events.length = 0;
      while (undo.length) undo.pop()?.();
    };
    const write = async (): Promise<Written<Result>> => {
      // The policy of the turn's place in the order, though a store may run it after a reload.
      const { policy } = this;
      const { committed } = await this.store.transact((transaction) => {
        forget();
        if (this.keepsTime) recordTime(transaction);
        const result = work({
          transaction,
          policy,
          held: this.held,
          vault: this.vault,
          events,
          undo,
        });
        if (events.length > 0) transaction.announce([...events]);
        return result;
      });
      // Here and not after the queue, which would let a later turn that has no queue announce first.
      const announced = committed.then((result) => {
        this.announce(events);
        return result;
      });
      return { committed: announced };
    };
    try {
      const { committed } = await schedule(write);
      return await committed;
    } catch (error) {
      forget();
      throw error;
    }
  }

  private announce(events: GateEvent[]): void {
    for (const event of events) {
      if (event.type === 'action' && event.to !== 'pending') this.held.release(event.actionId);
      if (event.type === 'action') this.meters?.countDecision(event, this.policy.ruleFor(event.tool)?.key);
      this.publish(event);
    }
  }
}
