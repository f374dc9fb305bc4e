import type { Logger } from 'pino';
import type { ForceReply, InlineKeyboardMarkup, Message } from 'telegraf/types';
import type { Engine } from '../../machines/engine.js';
import type { BotApi } from './bot-api.js';
import type { Lane, Outbox } from './outbox.js';
import type { TelegramSettings } from './settings.js';
import { type Line, messageHtml } from './text.js';

/** What the parts of one running bot share. */
export interface Bot {
  engine: Engine;
  logger: Logger;
  api: BotApi;
  outbox: Outbox;
  /** Replaced at a reload. */
  settings: TelegramSettings;
  /** The configured chat, or the supergroup that it became. */
  chatId: number;
  /** Known from the first poll on. */
  username?: string;
  stop: AbortSignal;
  clock(): number;
  /** Resolves to a summary, or throws why the old config stays. */
  reload(by: string): Promise<string>;
}

/** With previews on, Telegram would fetch a URL in the arguments before anyone approved. */
export const FORMAT = { parse_mode: 'HTML', link_preview_options: { is_disabled: true } } as const;

export function sendHtml(
  bot: Bot,
  text: string,
  markup?: InlineKeyboardMarkup | ForceReply,
): Promise<Message> {
  return bot.api('sendMessage', { chat_id: bot.chatId, text, reply_markup: markup, ...FORMAT });
}

export function say(bot: Bot, lane: Lane, lines: Line[]): void {
  const html = messageHtml(lines, bot.settings.mask);
  bot.outbox.add(lane, () => sendHtml(bot, html));
}

export function operatorOf(userId: number): string {
  return `telegram:${userId}`;
}
