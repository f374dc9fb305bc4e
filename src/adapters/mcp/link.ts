import { randomUUID } from 'node:crypto';
import { messageOf, SallyportError } from '../../wire/errors.js';
import type { Json, JsonObject } from '../../wire/json.js';
import { idOf, keyOf, type Message, messageFrom, readMessage, salvage } from './message.js';

/** A way to reach a server: a child process, or a URL. */
export type Connect = (listener: TransportListener) => Transport;

interface Transport {
  /** `definition` is that of the tool which the message calls. */
  send(message: Message, definition?: JsonObject): Promise<void>;
  /** Since when, by `performance.now`, every notification was heard. Absent if none can be missed. */
  listeningSinceMs?(): number;
  close(): Promise<void>;
}

/** The server did not take a request, because it had ended the session. The transport has opened a new one. */
export class SessionEnded extends SallyportError {
  constructor() {
    super('unavailable', 'the server ended the session');
  }
}

interface RequestOptions {
  signal?: AbortSignal;
  definition?: JsonObject;
  /** Runs before the request is sent again in a new session, and stops that by throwing. */
  beforeResend?(): Promise<void>;
}

export interface TransportListener {
  /** `relatedId` names the request on whose stream the text came. */
  onText(text: string, relatedId?: Json): void;
  onClose(reason: string): void;
  isWaitingFor(id: Json): boolean;
}

interface LinkListener {
  /** A request or a notification of the server's. */
  onMessage(message: Message, relatedId?: Json): void;
  onClose(reason: string): void;
  warn(line: string): void;
}

/** A connection to a server that pairs each request with its response. */
export interface Link {
  request(message: Message, options?: RequestOptions): Promise<Message>;
  /** Sends a notification or a response. */
  tell(message: Message): void;
  isWaitingFor(id: Json): boolean;
  listeningSinceMs(): number;
  close(): Promise<void>;
}

export function openLink(connect: Connect, { onMessage, onClose, warn }: LinkListener): Link {
  const waiting = new Map<string, { resolve(response: Message): void; reject(error: unknown): void }>();
  const isWaitingFor = (id: Json): boolean => waiting.has(keyOf(id));
  /** The ids of cancelled calls. A late result must not pass unchecked as the answer to a reused id. */
  const abandoned = new Map<string, true>();
  let closed: SallyportError | undefined;

  function onText(text: string, relatedId?: Json): void {
    let message: Message;
    try {
      message = readMessage(text);
    } catch (error) {
      const problem = `the server sent a bad message: ${messageOf(error)}`;
      const found = salvage(text);
      if (found?.isResponse) waiting.get(keyOf(found.id))?.reject(new SallyportError('bad_input', problem));
      warn(problem);
      return;
    }
    if (message.has('method')) onMessage(message, relatedId);
    else if (!abandoned.delete(keyOf(idOf(message)))) waiting.get(keyOf(idOf(message)))?.resolve(message);
  }

  const transport = connect({
    onText,
    isWaitingFor,
    onClose(reason) {
      if (closed) return;
      closed = new SallyportError('unavailable', reason);
      for (const { reject } of waiting.values()) reject(closed);
      onClose(reason);
    },
  });

  return {
    isWaitingFor,
    listeningSinceMs: () => transport.listeningSinceMs?.() ?? 0,
    async request(message, { signal, definition, beforeResend } = {}) {
      signal?.throwIfAborted();
      if (closed) throw closed;
      const key = keyOf(idOf(message));
      if (abandoned.has(key))
        throw new SallyportError('bad_input', 'this `id` is that of a cancelled request');
      if (waiting.has(key))
        throw new SallyportError('bad_input', 'this `id` is that of a call that still runs');
      return new Promise<Message>((resolve, reject) => {
        const entry = { resolve, reject };
        waiting.set(key, entry);
        signal?.addEventListener('abort', () => {
          if (waiting.get(key) === entry) remember(abandoned, key, true);
          reject(signal.reason);
        });
        transport
          .send(message, definition)
          .catch(async (error) => {
            if (!(error instanceof SessionEnded)) throw error;
            await beforeResend?.();
            if (waiting.get(key) === entry) await transport.send(message, definition);
          })
          .catch(reject);
      }).finally(() => waiting.delete(key));
    },
    tell: (message) => void transport.send(message).catch((error) => warn(messageOf(error))),
    close: () => transport.close(),
  };
}

/** A request of the proxy's own, under an id that no client uses. */
export function ownRequest(method: string, params: object): Message {
  return messageFrom({ id: `sallyport-${randomUUID()}`, method, params });
}

const MAX_ENTRIES = 1000;

/** Adds to a bounded map of things that a client may never come back for. The oldest entry is dropped. */
export function remember<Value>(map: Map<string, Value>, key: string, value: Value): void {
  map.set(key, value);
  const [oldest = key] = map.keys();
  if (map.size > MAX_ENTRIES) map.delete(oldest);
}
