import { setTimeout } from 'node:timers/promises';
import type { CallbackQuery, Message, Update } from 'telegraf/types';
import { messageOf } from '../../wire/errors.js';
import { createAllowance } from './allowance.js';
import { type Bot, operatorOf, say } from './bot.js';
import { runCommand } from './command-table.js';
import { promptAwaitingNote, takeNote } from './notes.js';
import type { Prompts } from './prompts.js';
import { answerTap, takeTap } from './taps.js';
import { type Line, line } from './text.js';

const COMMAND = /^\/(\w+)(?:@(\w+))?(?:\s+(.*))?$/s;
/** Telegram keeps messages for a day, and yesterday's /unfreeze is not today's wish. */
const STALE_MS = 5 * 60_000;
const STRANGERS_A_MINUTE = 20;
const TOO_FAST = 'Too many taps and commands: the rate limit was reached. Try again in a minute.';

/** Lets through only what an allowed user does in the gate's own chat, and not too often. */
export function createUpdateHandler(
  bot: Bot,
  prompts: Prompts,
  onChatMoved: (chatId: number) => void,
): (update: Update) => Promise<void> {
  const allowance = createAllowance(bot.clock);
  const withinRate = (userId: number): boolean =>
    allowance(operatorOf(userId), bot.settings.security.rate_limit);
  const isOperator = (userId: number, chatId?: number): boolean =>
    chatId === bot.chatId && bot.settings.security.allowed_users.includes(userId);

  /** The log gives both ids, which is also how a new user learns them. False when there are too many to heed. */
  function noteStranger(userId: number, chatId?: number): boolean {
    if (!allowance('strangers', STRANGERS_A_MINUTE)) return false;
    bot.logger.warn(
      { user_id: userId, chat_id: chatId },
      'telegram: ignored a user or a chat that is not allowed',
    );
    return true;
  }

  async function onTap(tap: CallbackQuery): Promise<void> {
    const [userId, chatId] = [tap.from.id, tap.message?.chat.id];
    if (isOperator(userId, chatId))
      answerTap(
        bot,
        tap,
        withinRate(userId) ? await takeTap(bot, prompts, tap) : { text: TOO_FAST, refused: true },
      );
    else if (noteStranger(userId, chatId))
      answerTap(bot, tap, { text: 'You are not allowed to decide here.', refused: true });
  }

  async function onText(message: Message.TextMessage): Promise<Line[]> {
    const { from, chat, text, date, reply_to_message: repliedTo } = message;
    const [, typedName, addressee, rest = ''] = COMMAND.exec(text.trim()) ?? [];
    const name = typedName?.toLowerCase();
    if (addressee && addressee.toLowerCase() !== bot.username?.toLowerCase()) return [];
    // Behind `sender_chat` the user is a placeholder, and a forwarded command is someone else's words.
    if (!from || message.sender_chat || message.forward_origin || !(name || repliedTo)) return [];
    if (!isOperator(from.id, chat.id)) {
      noteStranger(from.id, chat.id);
      return [];
    }
    const operator = operatorOf(from.id);
    if (repliedTo && !name) return onReply(repliedTo, text, operator);
    // A stop must get through, however busy the operator has been.
    if (name !== 'freeze' && name !== 'contain' && !withinRate(from.id))
      return allowance(`warned ${operator}`, 1) ? [TOO_FAST] : [];
    if (!(await bot.engine.call('claimMessage', { key: `${chat.id}:${message.message_id}:${date}` })))
      return [];
    if (Date.now() - date * 1000 > STALE_MS)
      return [line`${text} was not run: it is over five minutes old. Send it again if you still want it.`];
    return runCommand(name ?? '', { bot, prompts, operator, rest });
  }

  async function onReply(
    repliedTo: Pick<Message, 'message_id' | 'from'>,
    text: string,
    operator: string,
  ): Promise<Line[]> {
    const questionIsOnItsWay = (): boolean => [...prompts.values()].some((prompt) => prompt.askingForNote);
    while (!promptAwaitingNote(prompts, repliedTo.message_id) && questionIsOnItsWay()) await setTimeout(20);
    const prompt = promptAwaitingNote(prompts, repliedTo.message_id);
    if (prompt) return takeNote(bot, prompt, text, operator);
    const isOurs = bot.username !== undefined && repliedTo.from?.username === bot.username;
    return isOurs && allowance(`hinted ${operator}`, 1)
      ? ['No call waits for a note on that message. Tap "Skip with a note" on an open prompt first.']
      : [];
  }

  return async (update) => {
    if ('callback_query' in update) return onTap(update.callback_query);
    if (!('message' in update)) return;
    const { message } = update;
    if ('migrate_to_chat_id' in message && message.chat.id === bot.chatId)
      onChatMoved(message.migrate_to_chat_id);
    if (!('text' in message)) return;
    const answer = await onText(message).catch((error: unknown) => {
      bot.logger.warn(`telegram: ${bot.settings.mask(messageOf(error))}`);
      return messageOf(error)
        .split('\n')
        .map((problem, index) => (index ? line`${problem}` : line`Not done: ${problem}`));
    });
    if (answer.length > 0) say(bot, 'reply', answer);
  };
}
