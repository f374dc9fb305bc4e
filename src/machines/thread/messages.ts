import type { Config } from '../../policy/config/schema.js';
import type { StoreLocation } from '../../store/open-store.js';
import { type ErrorCode, messageOf, SallyportError } from '../../wire/errors.js';
import type { CommandName } from '../commands.js';
import type { GateEvent } from '../events.js';

export interface ThreadOptions {
  config: Config;
  location: StoreLocation;
  masterKey: Uint8Array;
}

/** The id of the request that nobody sends: its response says whether the engine started. */
export const START_ID = 0;

export type Request = { id: number; name: CommandName | 'close'; input: unknown[] };
export type Response =
  { id: number; output: unknown } | { id: number; code: ErrorCode; message: string } | { event: GateEvent };

/** An error's class does not cross a thread, so its code does. */
export function failure(id: number, error: unknown): Response {
  return {
    id,
    code: error instanceof SallyportError ? error.code : 'unavailable',
    message: messageOf(error),
  };
}

/** Gathers messages until `later` calls back, since one post of many costs little more than a post of one. */
export function batching<Message>(
  port: { postMessage(messages: Message[]): void },
  later: (flush: () => void) => void,
): (message: Message) => void {
  const batch: Message[] = [];
  const flush = (): void => port.postMessage(batch.splice(0));
  return (message) => {
    if (batch.push(message) === 1) later(flush);
  };
}
