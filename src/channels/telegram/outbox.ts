import type { Logger } from 'pino';
import { messageOf } from '../../wire/errors.js';
import { pause, waitAfterMs } from './backoff.js';
import { BotApiError, isRefusal } from './bot-api.js';

/** In order of rank: new prompts, then edits and answers to operators, then notices. */
export type Lane = 'prompt' | 'reply' | 'notice';
/** It may be run again after a failure, so it works out what to send each time. */
type Job = () => Promise<unknown>;

export interface Outbox {
  /** A job replaces one that still waits under the same key. */
  add(lane: Lane, job: Job, key?: string | symbol): void;
  /** Resolves when nothing is left to send. */
  idle(): Promise<unknown>;
}

interface OutboxOptions {
  logger: Logger;
  stop: AbortSignal;
  onChatMoved(chatId: number): void;
}

const LANES_OF = { urgent: ['prompt', 'reply'], notices: ['notice'] } as const;
type Sender = keyof typeof LANES_OF;

const MOST_WAITING_NOTICES = 500;
/** After this many failures in a row, a job lets all the others of its sender go first. */
const PATIENCE = 5;

export function createOutbox({ logger, stop, onChatMoved }: OutboxOptions): Outbox {
  const lanes: Record<Lane, Map<string | symbol, Job>> = {
    prompt: new Map(),
    reply: new Map(),
    notice: new Map(),
  };
  // Notices have a sender of their own, so that one that hangs holds up no prompt.
  const senders: Partial<Record<Sender, Promise<void>>> = {};
  let quietUntilMs = 0;

  /** Runs jobs, always from the first of its lanes that has one, until none is left. */
  async function send(sender: Sender): Promise<void> {
    let failures = 0;
    for (;;) {
      await (sender === 'notices' ? senders.urgent : undefined);
      const lane = LANES_OF[sender].map((name) => lanes[name]).find(({ size }) => size > 0);
      const [next] = lane ?? [];
      if (!lane || !next || stop.aborted) break;
      const quietMs = quietUntilMs - performance.now();
      if (quietMs > 0) {
        await pause(quietMs, stop);
        continue;
      }
      const [key, job] = next;
      const again = await job().then(
        () => false,
        (error: unknown) => recover(error, failures + 1),
      );
      failures = again ? failures + 1 : 0;
      if (lane.get(key) !== job) continue;
      if (again && failures < PATIENCE) continue;
      lane.delete(key);
      if (again) lanes[sender === 'urgent' ? 'reply' : 'notice'].set(key, job);
    }
    senders[sender] = undefined;
  }

  /** Logs a failure and waits it out. Says whether another try can succeed. */
  async function recover(error: unknown, failures: number): Promise<boolean> {
    if (stop.aborted) return true;
    if (isRefusal(error)) {
      logger.error(`telegram: ${error.message}; the message was not delivered`);
      return false;
    }
    const waitMs = waitAfterMs(error, failures);
    logger.warn({ retry_in_ms: waitMs }, `telegram: ${messageOf(error)}`);
    if (error instanceof BotApiError && error.movedTo !== undefined) onChatMoved(error.movedTo);
    if (error instanceof BotApiError && error.status === 429) quietUntilMs = performance.now() + waitMs;
    else await pause(waitMs, stop);
    return true;
  }

  return {
    add(lane, job, key) {
      if (lane === 'notice' && key === undefined && lanes.notice.size >= MOST_WAITING_NOTICES)
        return logger.error(`telegram: a notice was dropped, because ${MOST_WAITING_NOTICES} wait already`);
      lanes[lane].set(key ?? Symbol(), job);
      const sender = lane === 'notice' ? 'notices' : 'urgent';
      senders[sender] ??= send(sender);
    },
    idle: () => Promise.all(Object.values(senders)),
  };
}
