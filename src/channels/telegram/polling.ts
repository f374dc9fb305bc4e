import type { Update } from 'telegraf/types';
import { messageOf } from '../../wire/errors.js';
import { pause, waitAfterMs } from './backoff.js';
import type { Bot } from './bot.js';
import { BotApiError } from './bot-api.js';

const HOLD_SECONDS = 25;
const TIMEOUT_MS = (HOLD_SECONDS + 10) * 1000;
/** Keeps a server that never holds a poll from being asked in a tight loop. */
const IDLE_MS = 50;

const HELP: Record<number, string> = {
  401: '; Telegram does not know this bot token',
  409: '; another program polls this bot, or a webhook is set: give the gate a bot of its own',
};

/** Polls until the bot stops. Telegraf's own loop ends on 401 and 409, and deletes a webhook that is not ours. */
export async function pollUpdates(bot: Bot, handle: (update: Update) => Promise<void>): Promise<void> {
  const { api, logger, stop } = bot;
  let offset: number | undefined;
  let failures = 0;
  while (!stop.aborted) {
    try {
      bot.username ??= (await api('getMe', {})).username;
      const updates = await api(
        'getUpdates',
        { offset, timeout: HOLD_SECONDS, allowed_updates: ['message', 'callback_query'] },
        TIMEOUT_MS,
      );
      if (failures > 0) logger.info('telegram: polling works again');
      failures = 0;
      // An offset that has been confirmed is dropped, because ids start anew after an idle week.
      offset = undefined;
      for (const update of updates) {
        if (stop.aborted) return;
        offset = update.update_id + 1;
        await handle(update);
      }
      if (updates.length === 0) await pause(IDLE_MS, stop);
    } catch (error) {
      if (stop.aborted) return;
      failures += 1;
      const waitMs = waitAfterMs(error, failures);
      const help = (error instanceof BotApiError && HELP[error.status ?? 0]) || '';
      logger.warn({ retry_in_ms: waitMs }, `telegram: ${messageOf(error)}${help}`);
      await pause(waitMs, stop);
    }
  }
}
