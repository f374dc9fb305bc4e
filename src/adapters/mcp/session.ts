import { randomUUID } from 'node:crypto';
import { messageOf } from '../../wire/errors.js';
import type { Json, JsonObject } from '../../wire/json.js';
import { gatedCaller, isGated } from './calls.js';
import { createCatalog } from './catalog.js';
import { at, objectAt, textAt, withValue } from './json-path.js';
import { createRunningCalls, createTasks, within } from './late-results.js';
import { type Connect, openLink } from './link.js';
import { ACKNOWLEDGED, createListChanges, TOOLS_CHANGED } from './list-changes.js';
import {
  CANCELLED,
  CODES,
  errorFor,
  idOf,
  idStillOpen,
  internalError,
  isRequest,
  keyOf,
  type Message,
  methodOf,
} from './message.js';
import {
  createPermits,
  type PermitSettings,
  SAMPLING,
  samplingScreen,
  screenInputRequests,
  type Waiting,
} from './permits.js';

/** The fields in which a server reports while it works. No result guard sees them, so they are masked. */
const ASIDES = [
  ['params', 'message'],
  ['params', 'data'],
  ['params', 'statusMessage'],
  ['result', 'statusMessage'],
  ['result', 'task', 'statusMessage'],
  ['result', 'tasks'],
];
const FAREWELL_MS = 2000;

export interface ProxySettings extends PermitSettings {
  connect: Connect;
  /** Masks the credentials in progress, log and task status messages. */
  mask(content: Json): Json;
  warn(line: string): void;
}

interface Client {
  /** `relatedId` names the client's request that the message belongs to, where that is known. */
  send(message: Message, relatedId?: Json): void;
  /** The server is gone, and the session should be closed. */
  onServerClose(reason: string): void;
}

/** One client's conversation with the server, through the gate. */
interface Session {
  receive(message: Message): void;
  definitionFor(call: Message): Promise<JsonObject | undefined>;
  /** Notes that the client's stream is gone. A call that has its permit goes on, and one that waits ends. */
  drop(id: Json): void;
  /** Withdraws what waits for a human, and gives other requests `graceMs` to be answered. */
  close(graceMs?: number): Promise<void>;
}

interface Exchange {
  controller: AbortController;
  answered?: Promise<void>;
  needsHuman?: boolean;
  isDropped?: boolean;
}

export function openSession(settings: ProxySettings, client: Client): Session {
  const { gate, server, mask, warn } = settings;
  const runId = gate.runId ?? `mcp-${randomUUID()}`;
  const exchanges = new Map<string, Exchange>();
  const closing = new AbortController();
  const link = openLink(settings.connect, {
    onMessage: (message, relatedId) =>
      void relay(message, relatedId).catch((error) => warn(messageOf(error))),
    onClose: client.onServerClose,
    warn,
  });
  const catalog = createCatalog(link);
  const permits = createPermits(settings, runId);
  const tasks = createTasks(gate);
  const screen = samplingScreen(settings, permits);
  const running = createRunningCalls(link, settings.holdMs);
  const changes = createListChanges({ gate, server, link, send: client.send, closing: closing.signal });
  const callGated = gatedCaller({ ...settings, link, catalog, permits, running, tasks, screen });

  async function answer(request: Message, waiting: Waiting): Promise<Message> {
    if (isGated(request)) return callGated(request, waiting);
    const method = methodOf(request);
    if (method === 'subscriptions/listen') return changes.subscribe(request, waiting);
    const askedAtMs = performance.now();
    const response = await link.request(request, waiting);
    const taskId = textAt(request, 'params', 'taskId');
    if (method === 'tasks/result') return tasks.admitResponse(taskId ?? '', response);

    const result = objectAt(response, 'result');
    if (!result) return response;
    if (method === 'initialize' || method === 'server/discover') return changes.greet(request, response);
    if (method === 'tools/list') {
      catalog.note(response, askedAtMs);
      return changes.offer(response, waiting);
    }
    if (!method.startsWith('tasks/')) return response;
    const state = await screenInputRequests(screen, await tasks.admitState(result, taskId), waiting);
    return typeof state === 'string'
      ? errorFor(idOf(request), CODES.refused, state)
      : withValue(response, ['result'], state);
  }

  function begin(request: Message): void {
    const id = idOf(request);
    const controller = new AbortController();
    const exchange: Exchange = { controller };
    function onPending(): void {
      exchange.needsHuman = true;
      if (closing.signal.aborted || exchange.isDropped) controller.abort();
    }
    function onWaitOver(): void {
      exchange.needsHuman = false;
    }
    exchanges.set(keyOf(id), exchange);
    const isDropped = (): boolean => exchange.isDropped === true;
    const waiting = {
      signal: controller.signal,
      sinceMs: performance.now(),
      isDropped,
      onPending,
      onWaitOver,
    };
    exchange.answered = answer(request, waiting)
      .catch((error) => internalError(id, messageOf(error)))
      .then((reply) => {
        exchanges.delete(keyOf(id));
        // A dropped request is still answered, because the HTTP session keeps it until then.
        if (!controller.signal.aborted || exchange.isDropped) client.send(masked(reply), id);
      });
  }

  function cancel(notification: Message): void {
    const id = at(notification, 'params', 'requestId') ?? null;
    const exchange = exchanges.get(keyOf(id));
    if (exchange && link.isWaitingFor(id)) link.tell(notification);
    exchange?.controller.abort();
  }

  /** Passes on a request or a notification of the server's. */
  async function relay(message: Message, relatedId?: Json): Promise<void> {
    const method = methodOf(message);
    const params = objectAt(message, 'params');
    const waiting = { signal: closing.signal };
    if (method === TOOLS_CHANGED) catalog.forget();
    if (method === ACKNOWLEDGED) return client.send(changes.acknowledged(message), relatedId);
    if (method === 'notifications/progress' && running.isLate(message)) return;
    if (method === SAMPLING) {
      const outcome = await screen(params ?? null, waiting);
      if ('refusal' in outcome) return link.tell(errorFor(idOf(message), CODES.refused, outcome.refusal));
      return client.send(withValue(message, ['params'], outcome.params), relatedId);
    }
    if (method.startsWith('notifications/tasks') && params) {
      const state = await screenInputRequests(screen, await tasks.admitState(params), waiting);
      if (typeof state === 'string') return warn(state);
      return client.send(masked(withValue(message, ['params'], state)), relatedId);
    }
    client.send(isRequest(message) ? message : masked(message), relatedId);
  }

  function masked(message: Message): Message {
    return ASIDES.reduce((copy, path) => {
      const aside = at(copy, ...path);
      return aside ? withValue(copy, path, mask(aside)) : copy;
    }, message);
  }

  const allAnswered = (): Promise<unknown> =>
    Promise.all([...exchanges.values()].map(({ answered }) => answered));

  async function leaveGate(): Promise<void> {
    await allAnswered();
    await permits.withdrawAll();
    // A run from the environment is shared, so it stays open. If ending our own fails, it expires when idle.
    if (!gate.runId && permits.wereAsked()) await gate.endRun(runId).catch(() => {});
  }

  return {
    definitionFor: catalog.definitionFor,
    receive(message) {
      if (methodOf(message) === CANCELLED) cancel(message);
      else if (!isRequest(message)) link.tell(message);
      else if (!exchanges.has(keyOf(idOf(message)))) begin(message);
      else client.send(idStillOpen());
    },
    drop(id) {
      const exchange = exchanges.get(keyOf(id));
      if (!exchange) return;
      exchange.isDropped = true;
      if (exchange.needsHuman) exchange.controller.abort();
    },
    async close(graceMs = 0) {
      if (closing.signal.aborted) return;
      closing.abort();
      for (const { controller, needsHuman } of exchanges.values()) if (needsHuman) controller.abort();
      await within(graceMs, allAnswered().then(running.allEnded));
      for (const { controller } of exchanges.values()) controller.abort();
      await Promise.all([link.close(), within(FAREWELL_MS, leaveGate())]);
    },
  };
}
