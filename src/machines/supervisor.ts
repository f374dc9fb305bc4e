import { randomBytes } from 'node:crypto';
import type { Policy } from '../policy/policy.js';
import { recordTime } from '../store/clock.js';
import type { Store } from '../store/store.js';
import type { Action, ActionAddress } from './actions.js';
import { reach, resolveAction, upToDate } from './actions.js';
import { heldInMemory, heldInStore } from './approvals/held-calls.js';
import type { GateEvent } from './events.js';
import type { Meters } from './meters.js';
import { type Modules, startModules } from './modules/modules.js';
import type { Auditor } from './queries/auditor.js';
import { ToolQueues } from './queues.js';
import type { JobInput, JobName, JobOutput } from './scans/jobs.js';
import type { Scanner } from './scans/scanner.js';
import type { HeldCalls, Turn } from './turn.js';
import type { Vault } from './vault.js';

/** Gives each command its turn in the store, and lets nothing out of that turn before it is committed. */
export class Supervisor {
  /** Names this process to other replicas. */
  readonly id = randomBytes(4).toString('hex');
  readonly held: HeldCalls;
  readonly queues = new ToolQueues();
  /** The following belong to a running gate. An engine that is only attached to its store has none of them. */
  meters?: Meters;
  modules?: Modules;
  keepsTime = false;

  constructor(
    readonly store: Store,
    readonly vault: Vault,
    readonly auditor: Auditor,
    readonly scanner: Scanner,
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

  /**
   * Runs a job in the queue of `tool`, and gives its output to `take`, which must take its turn at once. If the
   * policy is reloaded meanwhile, it starts again. Results have a queue of their own, so that no ask waits for one.
   */
  prepare<Name extends JobName, Result>(
    job: Name,
    tool: string,
    inputFor: (policy: Policy) => JobInput<Name> | Promise<JobInput<Name>>,
    take: (output: JobOutput<Name>) => Promise<Result>,
  ): Promise<Result> {
    const { policy, scanner } = this;
    const ruleKey = policy.ruleFor(tool)?.key ?? '';
    const input = inputFor(policy);
    // Its failure is met when the queue comes to it.
    if (input instanceof Promise) input.catch(() => {});
    return this.queues.inOrder<JobOutput<Name>, Result>(
      job === 'call' ? ruleKey : `${job}\n${ruleKey}`,
      () =>
        input instanceof Promise
          ? input.then((ready) => scanner.run(job, policy, ready))
          : scanner.run(job, policy, input),
      (output) => (this.policy === policy ? take(output) : this.prepare(job, tool, inputFor, take)),
    );
  }

  /** Takes a turn, before all that are taken later. Its result and its events follow the commit. */
  write<Result>(work: (turn: Turn) => Result): Promise<Result> {
    // The policy is that of the turn's place in the order, though a store may run it after a reload.
    const { store, policy, held, vault } = this;
    const events: GateEvent[] = [];
    const undo: (() => void)[] = [];
    const forget = (): void => {
      events.length = 0;
      while (undo.length > 0) undo.pop()?.();
    };
    const committing = store.transact((transaction) => {
      forget();
      if (this.keepsTime) recordTime(transaction);
      const result = work({ transaction, policy, held, vault, events, undo });
      if (store.isShared && events.length > 0) transaction.announce(events);
      return result;
    });
    return committing.then(
      (result) => {
        for (const event of events) this.announce(event);
        return result;
      },
      (error: unknown) => {
        forget();
        throw error;
      },
    );
  }

  /** A turn with an action that exists already, brought up to date. */
  writeAction<Result>(address: ActionAddress, work: (turn: Turn, action: Action) => Result): Promise<Result> {
    return this.write((turn) =>
      work(turn, upToDate(turn, reach(resolveAction(turn.transaction, address.actionId), address))),
    );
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

  private announce(event: GateEvent): void {
    if (event.type === 'action') {
      if (event.to !== 'pending') this.held.release(event.actionId);
      this.meters?.countDecision(event, this.policy.ruleFor(event.tool)?.key);
    }
    this.publish(event);
  }
}
