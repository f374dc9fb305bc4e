import type { ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Engine } from '../machines/engine.js';
import { Digest } from './digest.js';
import { EventStream } from './event-stream.js';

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
