import type { ServerResponse } from 'node:http';
import type { Update } from '../wire/inspection/update.js';

const HEARTBEAT_MS = 15_000;
const LONGEST_STALL_MS = 30_000;

/** One browser's stream. Nothing is written while its socket is full, so it never holds a backlog. */
export class EventStream {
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
