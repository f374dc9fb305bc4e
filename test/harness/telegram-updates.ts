import type { Payload } from './telegram-methods.js';
import { ApiError } from './telegram-text.js';

export const CONFLICT =
  'Conflict: terminated by other getUpdates request; make sure that only one bot instance is running';

/** The queue behind `getUpdates`: an update repeats until a later offset confirms it. */
export function updateQueue() {
  let updates: { update_id: number }[] = [];
  let lastId = 500;
  let kinds: string[] = [];
  let held: HeldPoll | undefined;

  const conflict = () => held?.reject(new ApiError(409, CONFLICT));

  async function hold(seconds: number, hungUp: AbortSignal) {
    let poll: HeldPoll | undefined;
    let timer: NodeJS.Timeout | undefined;
    await new Promise<void>((resolve, reject) => {
      poll = { resolve, reject };
      held = poll;
      timer = setTimeout(resolve, seconds * 1000);
      hungUp.addEventListener('abort', () => resolve());
    }).finally(() => {
      clearTimeout(timer);
      if (held === poll) held = undefined;
    });
  }

  return {
    conflict,
    isPolled: () => held !== undefined,
    isConfirmed: (id: number) => updates.every(({ update_id }) => update_id !== id),
    push(kind: string, content: object) {
      lastId += 1;
      if (kinds.length === 0 || kinds.includes(kind)) updates.push({ update_id: lastId, [kind]: content });
      held?.resolve();
      return lastId;
    },
    async poll({ offset = 0, limit = 100, timeout = 0, allowed_updates }: Payload, hungUp: AbortSignal) {
      kinds = allowed_updates ?? kinds;
      conflict();
      updates = offset < 0 ? updates.slice(offset) : updates.filter(({ update_id }) => update_id >= offset);
      if (updates.length === 0 && timeout > 0) await hold(timeout, hungUp);
      return updates.slice(0, limit);
    },
  };
}

interface HeldPoll {
  resolve(): void;
  reject(error: Error): void;
}
