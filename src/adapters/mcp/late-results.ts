/** Calls whose result reaches the client in a later request: as a retry's answer, or under a task's id. */

import { setTimeout as sleep } from 'node:timers/promises';
import type { GateClient } from '../../client/gate-client.js';
import type { Permitted } from '../../client/permit.js';
import type { JsonObject } from '../../wire/json.js';
import { at, textAt, withValue } from './json-path.js';
import { type Link, remember } from './link.js';
import {
  CANCELLED,
  CODES,
  errorFor,
  idOf,
  keyOf,
  type Message,
  messageFrom,
  PROGRESS_TOKEN,
  REQUEST_TOKEN,
  versionOf,
} from './message.js';
import type { Waiting } from './permits.js';
import { admittedReply, refusal, withText } from './results.js';

const STILL_RUNNING =
  'This call was approved and is running. Make the same call again, with the same arguments, to get its result. That will not run it a second time.';
const COLLECTED = 'This is the result of the identical call that was made before. It did not run again.';
/** A tool gets at least this long. A shorter hold only means that the user will not wait for people. */
const SHORTEST_WAIT_MS = 2000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/**
 * A call that waited for a person has little of its client's time-out left. If the client gave up while the
 * tool ran, the model would run it again. So such a call is answered in time, and a retry collects its result.
 */
export interface RunningCalls {
  /** Starts a call, and answers with its reply or, at the end of the hold, with the advice to call again. */
  start(
    callHash: string,
    request: Message,
    waiting: Waiting,
    run: (signal: AbortSignal) => Promise<Message>,
  ): Promise<Message>;
  /** Answers a retry as `start` does, if an identical call has a result that nobody has collected. */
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
      const token = keyOf(at(progress, ...PROGRESS_TOKEN));
      return [...uncollected.values()].some(
        ({ request }) => link.isWaitingFor(idOf(request)) && keyOf(at(request, ...REQUEST_TOKEN)) === token,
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

const UNKNOWN = 'Sallyport holds no permit for this task, so its result is withheld.';
const OUTCOMES = ['result', 'error'];

/** Calls whose result comes later, under a task's id. */
export interface Tasks {
  /** Whether this response is a task's handle. If so, the permit waits for the task's result. */
  adopt(permit: Permitted, request: Message, response: Message, definition?: JsonObject): boolean;
  /** Admits the response to `tasks/result`, of 2025-11-25. */
  admitResponse(taskId: string, response: Message): Promise<Message>;
  /** Admits the outcome within a task's state, of 2026-07-28. */
  admitState(state: JsonObject, taskId?: string): Promise<JsonObject>;
}

export function createTasks(gate: GateClient): Tasks {
  const tasks = new Map<
    string,
    { permit: Permitted; request: Message; definition?: JsonObject; reply?: Promise<Message> }
  >();

  async function admitResponse(taskId: string, response: Message): Promise<Message> {
    const task = tasks.get(taskId);
    if (!task) return errorFor(idOf(response), CODES.refused, UNKNOWN);
    // The gate takes a result once, and a client may fetch it many times.
    task.reply ??= admittedReply(gate, task.permit, task.request, response, task.definition);
    return withValue(await task.reply, ['id'], idOf(response));
  }

  return {
    admitResponse,
    adopt(permit, request, response, definition) {
      const taskId = versionOf(request)
        ? at(response, 'result', 'resultType') === 'task' && textAt(response, 'result', 'taskId')
        : at(request, 'params', 'task') && textAt(response, 'result', 'task', 'taskId');
      if (taskId) remember(tasks, taskId, { permit, request, definition });
      return Boolean(taskId);
    },
    async admitState(state, taskId = textAt(state, 'taskId') ?? '') {
      const part = OUTCOMES.find((key) => state.get(key));
      if (!part) return state;
      const reply = await admitResponse(taskId, messageFrom({ [part]: state.get(part) }));
      const admitted = OUTCOMES.reduce((copy, key) => withValue(copy, [key], reply.get(key)), state);
      return part === 'result' && reply.has('error') ? admitted.set('status', 'failed') : admitted;
    },
  };
}
