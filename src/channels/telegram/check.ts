import type { Environment } from '../../policy/config/environment.js';
import type { Config } from '../../policy/config/schema.js';
import { messageOf } from '../../wire/errors.js';
import { BotApiError, connect } from './bot-api.js';
import { telegramSettingsOf } from './settings.js';

interface TelegramCheck {
  name: string;
  status: 'ok' | 'warn' | 'fail';
  detail: string;
  hint?: string;
}

const TIMEOUT_MS = 5000;

/** Asks Telegram about the bot, the chat and a webhook. It sends nothing, and disturbs no running gate. */
export async function checkTelegram(config: Config, env: Environment): Promise<TelegramCheck[]> {
  if (!config.telegram) return [];
  const rest: Promise<TelegramCheck>[] = [];
  const bot = await check(
    'telegram bot',
    'check the token from BotFather, `telegram.api_root` and the network',
    async () => {
      const settings = telegramSettingsOf(config, env);
      if (!settings) throw new Error('there is no `telegram` section');
      const api = connect(settings);
      const { username } = await api('getMe', {}, TIMEOUT_MS);
      rest.push(
        check(
          'telegram chat',
          `send /start to @${username}, or add it to the group, and check \`telegram.chat_id\``,
          async () => {
            const { id, type } = await api('getChat', { chat_id: settings.chatId }, TIMEOUT_MS);
            return `chat ${id} (${type}) is reachable`;
          },
        ),
        check(
          'telegram webhook',
          'give the gate a bot of its own, or remove the webhook with deleteWebhook',
          async () => {
            const { url } = await api('getWebhookInfo', {}, TIMEOUT_MS);
            if (url) throw new Error('a webhook is set, so no tap or command can reach the gate');
            return 'no webhook is set';
          },
        ),
      );
      return `the token belongs to @${username}`;
    },
  );
  return [bot, ...(await Promise.all(rest))];
}

async function check(name: string, hint: string, probe: () => Promise<string>): Promise<TelegramCheck> {
  try {
    return { name, status: 'ok', detail: await probe() };
  } catch (error) {
    const detail = messageOf(error);
    if (error instanceof BotApiError && error.movedTo !== undefined)
      return { name, status: 'warn', detail, hint: `set \`telegram.chat_id\` to ${error.movedTo}` };
    return { name, status: 'fail', detail, hint };
  }
}
