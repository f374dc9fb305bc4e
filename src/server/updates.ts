import type { ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Engine } from '../machines/engine.js';
import type { GateEvent } from '../machines/events.js';
import type { Update } from '../wire/inspection/counts.js';
import type { ShownReceipt } from '../wire/inspection/receipts.js';

const ROUND_MS = 250;
/** The command line's changes are looked for once in this many rounds. */
const CLI_ROUNDS = 4;

/** Tells the open event streams what was committed. While there is none, it does nothing at all. */
export class Updates {
  private readonly streams = new Set<EventStream>();
  private isRunning = false;

  constructor(private readonly engine: Engine) {}

  get size(): number {
    return this.streams.size;
  }

  /** The stream ends once `isWelcome` says no. */
  add(response: ServerResponse, isWelcome: () => Promise<boolean>): void {
    this.streams.add(new EventStream(response, isWelcome));
    if (!this.isRunning) void this.run();
  }

  private async run(): Promise<void> {
    const { engine, streams } = this;
    const digest = new Digest();
    const unsubscribe = engine.subscribe((event) => digest.addEvent(event));
    let lastOfCli: number | undefined;
    let wasBusy = false;
    this.isRunning = true;

    for (let round = 0; streams.size > 0; round += 1) {
      try {
        if (round % CLI_ROUNDS === 0 || lastOfCli === undefined) {
          const { receipts, last } = await engine.call('cliChanges', { after: lastOfCli });
          for (const receipt of receipts) digest.addReceipt(receipt);
          lastOfCli = last;
        }
        // A queue that was shown with a depth is shown again, or it would seem to stay that deep.
        wasBusy = await this.broadcast(digest, wasBusy);
      } catch {
        // The gate's failure shows on every other route. Here it only means that news may be lost.
        for (const stream of streams) stream.miss();
      }
      await sleep(ROUND_MS, undefined, { ref: false });
      // Together, because each session is looked up in the store, and a busy engine answers late.
      await Promise.all(
        Array.from(streams, async (stream) => (await stream.tend()) || streams.delete(stream)),
      );
    }
    unsubscribe();
    this.isRunning = false;
  }

  /** Says whether it showed a queue with a depth. */
  private async broadcast(digest: Digest, wasBusy: boolean): Promise<boolean> {
    const hasNews = wasBusy || !digest.isEmpty;
    const audience = [...this.streams].filter((stream) => hasNews || stream.isOwedUpdate);
    if (audience.length === 0) return false;
    const update = { ...digest.take(), counts: await this.engine.call('counts') };
    for (const stream of audience) stream.send(update);
    return update.counts.queues.some(({ depth }) => depth > 0);
  }
}

const HEARTBEAT_MS = 15_000;
const LONGEST_STALL_MS = 30_000;

/** One browser's stream. Nothing is written while its socket is full, so it never holds a backlog. */
class EventStream {
  private wroteAtMs = performance.now();
  private owed: 'greeting' | 'overflow' | undefined = 'greeting';

  constructor(
    private readonly response: ServerResponse,
    private readonly isWelcome: () => Promise<boolean>,
  ) {
    response.write('retry: 1000\n\n');
  }

  /** Whether it should get an update even though nothing has happened. */
  get isOwedUpdate(): boolean {
    return this.owed !== undefined && !this.isStalled;
  }

  send(update: Update): void {
    if (this.isStalled) {
      this.miss();
      return;
    }
    const overflowed = update.overflowed || this.owed === 'overflow';
    this.owed = undefined;
    this.write(`event: update\ndata: ${JSON.stringify({ ...update, overflowed })}\n\n`);
  }

  miss(): void {
    this.owed = 'overflow';
  }

  /** Ends it if it should end, and else keeps it alive. Says whether it goes on. */
  async tend(): Promise<boolean> {
    const isWanted = !this.response.destroyed && (await this.isWelcome());
    const silentMs = performance.now() - this.wroteAtMs;
    const goesOn = isWanted && !(this.isStalled && silentMs > LONGEST_STALL_MS);
    if (goesOn && !this.isStalled && silentMs > HEARTBEAT_MS) this.write(': heartbeat\n\n');
    if (goesOn) return true;
    if (this.response.writableLength > 0) this.response.destroy();
    else this.response.end();
    return false;
  }

  private get isStalled(): boolean {
    return this.response.writableNeedDrain;
  }

  private write(text: string): void {
    this.wroteAtMs = performance.now();
    this.response.write(text);
  }
}

const MOST_IDS = 100;

/** What has happened since the last update, in a size that no amount of traffic can grow. */
class Digest {
  private readonly actionIds = new Set<string>();
  private readonly transitions = new Map<string, Update['transitions'][number]>();
  private readonly changed = new Set<string>();
  private overflowed = false;

  get isEmpty(): boolean {
    return this.actionIds.size + this.changed.size === 0 && !this.overflowed;
  }

  addEvent(happening: GateEvent): void {
    if (happening.type === 'gap') this.overflowed = true;
    if (happening.type === 'change') this.changed.add(happening.change);
    if (happening.type !== 'action') return;
    const { actionId, from, to, event } = happening;
    this.addAction(actionId);
    const key = `${from} ${event} ${to}`;
    this.transitions.set(key, { from, to, event, count: (this.transitions.get(key)?.count ?? 0) + 1 });
  }

  /** All that is known of another writer's work. */
  addReceipt({ action_id: actionId, decision }: ShownReceipt): void {
    if (actionId === undefined) this.changed.add(decision);
    else this.addAction(actionId);
  }

  /** Its contents, which it then forgets. */
  take(): Omit<Update, 'counts'> {
    const { actionIds, transitions, changed, overflowed } = this;
    const news = {
      action_ids: [...actionIds],
      transitions: [...transitions.values()],
      changed: [...changed],
      overflowed,
    };
    for (const collection of [actionIds, transitions, changed]) collection.clear();
    this.overflowed = false;
    return news;
  }

  private addAction(actionId: string): void {
    if (this.actionIds.size < MOST_IDS) this.actionIds.add(actionId);
    else this.overflowed ||= !this.actionIds.has(actionId);
  }
}
