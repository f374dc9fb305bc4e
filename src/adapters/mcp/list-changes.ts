/** The list of tools that a client sees depends on the policy, so the proxy announces changes of its own. */
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { GateClient, ToolList } from '../../client/gate-client.js';
import type { Json } from '../../wire/json.js';
import { isOfferedUnder, luresOf, nameOf, offer, toolsIn } from './catalog.js';
import { at, numberAt, objectAt, withValue } from './json-path.js';
import type { Link } from './link.js';
import { CODES, idOf, keyOf, type Message, messageFrom, methodOf, PROTOCOL_META } from './message.js';
import type { Waiting } from './permits.js';

const CHECK_MS = 2000;
export const TOOLS_CHANGED = 'notifications/tools/list_changed';
export const ACKNOWLEDGED = 'notifications/subscriptions/acknowledged';
const SUBSCRIPTION_ID = `${PROTOCOL_META}subscriptionId`;
const WANTS_TOOLS = ['params', 'notifications', 'toolsListChanged'];

interface ListChanges {
  /** The server's answer to `initialize` or `server/discover`, with the promise to announce changes. */
  greet(request: Message, response: Message): Message;
  /** A page of the server's tools as the client is to see it. The policy is watched from then on. */
  offer(page: Message, waiting: Waiting): Promise<Message>;
  /** Serves `subscriptions/listen`, the only place where a client of 2026-07-28 hears of changes. */
  subscribe(request: Message, waiting: Waiting): Promise<Message>;
  /** The server's acknowledgement of a subscription, with what the proxy adds to it. */
  acknowledged(notification: Message): Message;
}

interface Parts {
  gate: GateClient;
  server: string;
  link: Link;
  send(message: Message, relatedId?: Json): void;
  closing: AbortSignal;
}

export function createListChanges({ gate, server, link, send, closing }: Parts): ListChanges {
  const subscriptions = new Map<string, { id: Json; isAcknowledged?: boolean; isServed?: boolean }>();
  const names = new Set<string>();
  /** The policy that the client last saw. It is null if the client got no list because the gate was down. */
  let known: ToolList | null | undefined;
  let isWatching = false;
  let hasSession = false;

  function viewUnder(policy: ToolList): string {
    return JSON.stringify([[...names].filter(isOfferedUnder(server, policy)), luresOf(server, policy)]);
  }

  function tell(method: string, id: Json, params: object = {}): void {
    send(messageFrom({ method, params: { ...params, _meta: { [SUBSCRIPTION_ID]: id } } }), id);
  }

  function compare(policy: ToolList): void {
    const before = known;
    known = policy;
    if (before === undefined) return;
    if (before && JSON.stringify(before) === JSON.stringify(policy)) return;
    if (before && viewUnder(before) === viewUnder(policy)) return;
    if (hasSession) send(messageFrom({ method: TOOLS_CHANGED }));
    for (const { id, isAcknowledged } of subscriptions.values()) if (isAcknowledged) tell(TOOLS_CHANGED, id);
  }

  async function watch(): Promise<void> {
    while (!closing.aborted) {
      await sleep(CHECK_MS, undefined, { ref: false });
      await gate.tools({ signal: closing }).then(compare, () => {});
    }
  }

  return {
    greet(request, response) {
      hasSession ||= methodOf(request) === 'initialize';
      const tools = ['result', 'capabilities', 'tools'];
      return objectAt(response, ...tools) ? withValue(response, [...tools, 'listChanged'], true) : response;
    },
    async offer(page, { signal }) {
      if (!isWatching) void watch();
      isWatching = true;
      const policy = await gate.tools({ signal }).catch((error) => {
        if (!signal.aborted) known = null;
        throw error;
      });
      compare(policy);
      for (const definition of toolsIn(page)) names.add(nameOf(definition));
      return offer(page, server, policy);
    },
    async subscribe(request, waiting) {
      if (at(request, ...WANTS_TOOLS) !== true) return link.request(request, waiting);
      const id = idOf(request);
      const subscription = { id, isAcknowledged: false, isServed: false };
      subscriptions.set(keyOf(id), subscription);
      try {
        const response = await link.request(request, waiting);
        const isRefused =
          response.has('error') && numberAt(response, 'error', 'code') !== CODES.methodNotFound;
        if (subscription.isServed || isRefused) return response;
        // The server serves no such subscription, so the proxy keeps it open for its own announcements.
        if (!subscription.isAcknowledged)
          tell(ACKNOWLEDGED, id, { notifications: { toolsListChanged: true } });
        subscription.isAcknowledged = true;
        const ended = AbortSignal.any([waiting.signal, closing]);
        if (!ended.aborted) await once(ended, 'abort');
        return messageFrom({ id, result: { resultType: 'complete', _meta: { [SUBSCRIPTION_ID]: id } } });
      } finally {
        subscriptions.delete(keyOf(id));
      }
    },
    acknowledged(notification) {
      const subscription = subscriptions.get(keyOf(at(notification, 'params', '_meta', SUBSCRIPTION_ID)));
      if (!subscription) return notification;
      subscription.isAcknowledged = true;
      subscription.isServed = Boolean(objectAt(notification, 'params', 'notifications')?.size);
      return withValue(notification, WANTS_TOOLS, true);
    },
  };
}
