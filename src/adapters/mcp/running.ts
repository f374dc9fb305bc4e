/**
 * A call that waited for a person has used up part of its client's patience. If the client gave up while the
 * tool ran, the model would run it again. So such a call is answered in time, and a retry collects its result.
 */
import { setTimeout as sleep } from 'node:timers/promises';
import { at, withValue } from './json-path.js';
import type { Link } from './link.js';
import { remember } from './link.js';
import { CANCELLED, idOf, keyOf, type Message, messageFrom } from './message.js';
import type { Waiting } from './permits.js';
import { refusal, withText } from './results.js';

const STILL_RUNNING =
  'This call was approved and is running. Make the same call again, with the same arguments, to get its result. That will not run it a second time.';
const COLLECTED = 'This is the result of the identical call that was made before. It did not run again.';
/** A shorter hold is a wish not to wait for people, since no client gives up so soon. Tools get this long. */
const SHORTEST_WAIT_MS = 2000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export interface RunningCalls {
  /** Starts a call, and answers with its reply or, at the end of the hold, with the advice to call again. */
  start(
    callHash: string,
    request: Message,
    waiting: Waiting,
    run: (signal: AbortSignal) => Promise<Message>,
  ): Promise<Message>;
  /** The same for a retry, if an identical call has a result that nobody has been given. */
  collect(callHash: string, request: Message, waiting: Waiting): Promise<Message> | undefined;
  /** Whether this progress belongs to a request that has had its answer. */
  isLate(progress: Message): boolean;
  allEnded(): Promise<unknown>;
}

interface Running {
  callHash: string;
  request: Message;
  controller: AbortController;
  reply: Promise<Message>;
}

export function createRunningCalls(link: Link, holdMs: number): RunningCalls {
  const uncollected = new Map<string, Running>();
  let count = 0;

  async function attend(key: string, call: Running, request: Message, waiting: Waiting): Promise<Message> {
    const isRetry = request !== call.request;
    function cancel(): void {
      const requestId = idOf(call.request);
      // The client's own cancel names the retry, of which the server knows nothing.
      if (isRetry && link.isWaitingFor(requestId))
        link.tell(messageFrom({ method: CANCELLED, params: { requestId } }));
      call.controller.abort();
    }
    if (waiting.signal.aborted) cancel();
    waiting.signal.addEventListener('abort', cancel);
    const leftMs = (waiting.sinceMs ?? 0) + Math.max(holdMs, SHORTEST_WAIT_MS) - performance.now();
    const hasEnded = await within(leftMs, call.reply);
    waiting.signal.removeEventListener('abort', cancel);

    if (hasEnded && !waiting.isDropped?.()) uncollected.delete(key);
    else if (!isRetry) remember(uncollected, key, call);
    if (!hasEnded) return refusal(request, STILL_RUNNING);
    const reply = await call.reply;
    return isRetry ? withText(withValue(reply, ['id'], idOf(request)), COLLECTED) : reply;
  }

  return {
    start(callHash, request, waiting, run) {
      const controller = new AbortController();
      const call = { callHash, request, controller, reply: run(controller.signal) };
      return attend(String(++count), call, request, waiting);
    },
    collect(callHash, request, waiting) {
      const found = [...uncollected].find(([, call]) => call.callHash === callHash);
      return found && attend(...found, request, waiting);
    },
    isLate(progress) {
      const token = keyOf(at(progress, 'params', 'progressToken'));
      return [...uncollected.values()].some(
        ({ request }) =>
          link.isWaitingFor(idOf(request)) &&
          keyOf(at(request, 'params', '_meta', 'progressToken')) === token,
      );
    },
    allEnded: () => Promise.allSettled([...uncollected.values()].map(({ reply }) => reply)),
  };
}

/** Waits for work to end, in whatever way, and says whether it did so in time. */
export async function within(spanMs: number, work: Promise<unknown>): Promise<boolean> {
  const timer = new AbortController();
  const timeUp = sleep(Math.min(Math.max(spanMs, 0), LONGEST_TIMER_MS), false, { signal: timer.signal });
  return Promise.race([Promise.allSettled([work]).then(() => true), timeUp]).finally(() => timer.abort());
}
