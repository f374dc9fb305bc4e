/** Polls Telegram for taps and messages, and passes on those of allowed users in the gate's own chat. */
import { setTimeout } from 'node:timers/promises';
import type { CallbackQuery, Message, Update } from 'telegraf/types';
import { messageOf } from '../../wire/errors.js';
import { LIMITS } from '../../wire/limits.js';
import { visible } from '../../wire/visible.js';
import { type Prompt, say } from '../channel.js';
import { pause, waitAfterMs } from '../outbox.js';
import {
  isWithinRate,
  logStranger,
  operatorOf,
  TOO_FAST,
  type Toast,
  takeCommand,
  takeTap,
} from '../requests.js';
import { clip, type Line, line } from '../text.js';
import { type Bot, BotApiError } from './bot.js';
import { askForNote, readButton } from './messages.js';

const HOLD_SECONDS = 25;
const TIMEOUT_MS = (HOLD_SECONDS + 10) * 1000;
/** This pause keeps a server that never holds a poll from being asked in a tight loop. */
const IDLE_MS = 50;
const TOAST_LENGTH = 200;
const COMMAND = /^\/(\w+)(?:@(\w+))?(?:\s+(.*))?$/s;

const HELP: Record<number, string> = {
  401: '; Telegram does not know this bot token',
  409: '; another program polls this bot, or a webhook is set: give the gate a bot of its own',
};

/** Polls until the bot stops. Telegraf's own loop ends on 401 and 409, and deletes a webhook that is not ours. */
export async function pollUpdates(bot: Bot): Promise<void> {
  const { api } = bot;
  const { logger, stop } = bot.context;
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
      if (failures > 0) logger.info('polling works again');
      failures = 0;
      // An offset that has been confirmed is dropped, because ids start anew after an idle week.
      offset = undefined;
      for (const update of updates) {
        if (stop.aborted) return;
        offset = update.update_id + 1;
        await onUpdate(bot, update);
      }
      if (updates.length === 0) await pause(IDLE_MS, stop);
    } catch (error) {
      if (stop.aborted) return;
      failures += 1;
      const waitMs = waitAfterMs(error, failures);
      const help = (error instanceof BotApiError && HELP[error.status ?? 0]) || '';
      logger.warn({ retry_in_ms: waitMs }, `${messageOf(error)}${help}`);
      await pause(waitMs, stop);
    }
  }
}

async function onUpdate(bot: Bot, update: Update): Promise<void> {
  if ('callback_query' in update) return onTap(bot, update.callback_query);
  if (!('message' in update)) return;
  const { context } = bot;
  const { message } = update;
  if ('migrate_to_chat_id' in message && message.chat.id === context.chatId)
    bot.moveTo(message.migrate_to_chat_id);
  if (!('text' in message)) return;
  const answer = await onText(bot, message).catch((error: unknown) => {
    context.logger.warn(context.settings.mask(messageOf(error)));
    return messageOf(error)
      .split('\n')
      .map((problem, index) => (index ? line`${problem}` : line`Not done: ${problem}`));
  });
  if (answer.length > 0) say(context, 'reply', answer);
}

async function onTap(bot: Bot, tap: CallbackQuery): Promise<void> {
  const { context } = bot;
  const [userId, chatId] = [tap.from.id, tap.message?.chat.id];
  const operator = operatorOf(context, userId, chatId);
  if (operator) answerTap(bot, tap, await press(bot, tap, operator));
  else if (logStranger(context, userId, chatId))
    answerTap(bot, tap, { text: 'You are not allowed to decide here.', refused: true });
}

/** A tap's data comes from the user's client, so it is checked against the prompt's own message. */
async function press(bot: Bot, tap: CallbackQuery, operator: string): Promise<Toast> {
  const { context } = bot;
  if (!isWithinRate(context, operator)) return { text: TOO_FAST, refused: true };
  const button = 'data' in tap ? readButton(tap.data) : undefined;
  const prompt = button && context.prompts.get(button.handle);
  if (!button || !prompt)
    return { text: 'This prompt is closed: it was decided, or has expired.', refused: true };
  if (!bot.sending.has(prompt) && prompt.message?.messageId !== tap.message?.message_id)
    return { text: 'This is not the current message for that call. See /pending.', refused: true };
  const { choice, revision } = button;
  if (choice === 'note') {
    askForNote(bot, prompt);
    return { text: 'Reply with your note. The call waits until then.' };
  }
  return takeTap(context, prompt, { choice, revision, operator }).catch((error: unknown) => {
    context.logger.error({ action_id: prompt.actionId }, `a tap failed: ${messageOf(error)}`);
    return { text: messageOf(error), refused: true };
  });
}

/** The answer skips the outbox and is never repeated: the button spins until it comes, and a late one is refused. */
function answerTap({ api, context }: Bot, tap: CallbackQuery, { text, refused }: Toast): void {
  const shown = clip(visible(context.settings.mask(text)), TOAST_LENGTH);
  api('answerCallbackQuery', { callback_query_id: tap.id, text: shown, show_alert: refused }).catch(
    (error: unknown) => {
      if (!context.stop.aborted) context.logger.warn(messageOf(error));
    },
  );
}

async function onText(bot: Bot, message: Message.TextMessage): Promise<Line[]> {
  const { from, chat, text, date, reply_to_message: repliedTo } = message;
  const [, typedName = '', addressee, rest = ''] = COMMAND.exec(text.trim()) ?? [];
  if (addressee && addressee.toLowerCase() !== bot.username?.toLowerCase()) return [];
  // Behind `sender_chat` the user is a placeholder, and a forwarded command is someone else's words.
  if (!from || message.sender_chat || message.forward_origin || !(typedName || repliedTo)) return [];
  const operator = operatorOf(bot.context, from.id, chat.id);
  if (!operator) {
    logStranger(bot.context, from.id, chat.id);
    return [];
  }
  if (repliedTo && !typedName) return onReply(bot, repliedTo, text, operator);
  // Telegram sends /start when a user first opens the bot.
  const name = typedName.toLowerCase().replace(/^start$/, 'help');
  const key = `${chat.id}:${message.message_id}:${date}`;
  return takeCommand(bot.context, { operator, text, name, rest, key, sentAtMs: date * 1000 });
}

/** A reply is a note when it answers the question for one, or a prompt for which that question was asked. */
async function onReply(
  bot: Bot,
  repliedTo: Pick<Message, 'message_id' | 'from'>,
  text: string,
  operator: string,
): Promise<Line[]> {
  const findPrompt = (): Prompt | undefined =>
    [...bot.context.prompts.values()].find(
      ({ message }) =>
        message?.questionId !== undefined &&
        [message.questionId, message.messageId].includes(repliedTo.message_id),
    );
  while (!findPrompt() && bot.askingForNote.size > 0) await setTimeout(20);
  const prompt = findPrompt();
  if (prompt) return takeNote(bot, prompt, text, operator);
  const isOurs = bot.username !== undefined && repliedTo.from?.username === bot.username;
  return isOurs && bot.context.allow(`hinted ${operator}`, 1)
    ? ['No call waits for a note on that message. Tap "Skip with a note" on an open prompt first.']
    : [];
}

/** Skips the call with this note. Returns what to tell the operator, which is nothing if it worked. */
async function takeNote(
  { context }: Bot,
  { actionId }: Prompt,
  typed: string,
  operator: string,
): Promise<Line[]> {
  const { security, mask } = context.settings;
  const longest = Math.min(security.max_input_length, LIMITS.noteLength);
  if ([...typed].length > longest)
    return [`That note is over ${longest} characters. The call still waits: reply again with a shorter one.`];
  const masked = mask(typed);
  const note = (security.strip_markdown ? masked.replace(/[*_`~]/g, '') : masked).trim() || undefined;
  const { answer, refused } = await context.engine.call('deny', { actionId, operator, note });
  return refused ? [line`The note came too late: ${answer.reason}`] : [];
}
