/** Sends and edits the one message that stands for a prompt. */
import type { InlineKeyboardMarkup } from 'telegraf/types';
import type { PromptMessage } from '../../machines/approvals/channel-memory.js';
import type { PendingApproval } from '../../wire/answer.js';
import { type Bot, FORMAT, say, sendHtml } from './bot.js';
import { BotApiError, isRefusal } from './bot-api.js';
import { keyboardFor } from './buttons.js';
import { endedHtml, type FileState, openHtml, promptText } from './prompt-text.js';
import type { Prompt } from './prompts.js';
import { line, messageHtml } from './text.js';

const UPLOAD_TIMEOUT_MS = 60_000;

export async function showOpen(bot: Bot, prompt: Prompt, approval: PendingApproval<string>): Promise<true> {
  const { actionId, tool, agent, message } = prompt;
  const { body, whole } = promptText(approval, bot.settings.mask);
  prompt.body = body;
  if (message?.shows === approval.revision && prompt.file !== 'refused') return true;
  if (whole !== undefined && prompt.file !== 'sent') prompt.file = await sendFile(bot, prompt, whole);
  const html = openHtml(approval, body, prompt.file ?? 'none', bot.clock());
  const keyboard = keyboardFor(approval, prompt.file !== 'refused');
  if (message && (await edit(bot, message, html, keyboard))) {
    message.shows = approval.revision;
    return true;
  }

  const { chatId } = bot;
  prompt.sending = true;
  try {
    const { message_id: messageId } = await sendHtml(bot, html, keyboard);
    prompt.message = { actionId, tool, agent, chatId, messageId, shows: approval.revision };
  } catch (error) {
    if (isRefusal(error))
      say(bot, 'reply', [
        line`Telegram refused the prompt for ${tool}, action ${actionId}.`,
        'It still waits: /pending tries again.',
      ]);
    throw error;
  } finally {
    prompt.sending = false;
  }
  // The chat may have been closed to the file, and has now shown that it is open.
  return prompt.file === 'refused' && !message ? showOpen(bot, prompt, approval) : true;
}

/** Says whether the action is still open: a permit can yet be revoked, or expire. */
export async function showEnded(bot: Bot, prompt: Prompt): Promise<boolean> {
  const { actionId, tool, agent, message, operator } = prompt;
  if (!message) return false;
  const answer = await bot.engine.call('poll', { actionId });
  if (answer.state === 'pending') return true;
  if (answer.decision !== 'allow' || message.shows !== 'approved') {
    const { mask } = bot.settings;
    const body =
      prompt.body ??
      messageHtml([line`tool: ${tool}`, line`agent: ${agent}`, line`action: ${actionId}`], mask);
    await edit(bot, message, endedHtml(answer, body, operator, mask), { inline_keyboard: [] });
  }
  if (answer.state !== 'allowed') return false;
  message.shows = 'approved';
  return true;
}

async function sendFile(bot: Bot, { actionId }: Prompt, whole: string): Promise<FileState> {
  const document = { source: Buffer.from(whole), filename: 'call.txt' };
  const caption = messageHtml([line`The whole call of action ${actionId}`], bot.settings.mask);
  try {
    const file = {
      chat_id: bot.chatId,
      document,
      caption,
      parse_mode: FORMAT.parse_mode,
      disable_notification: true,
    };
    await bot.api('sendDocument', file, UPLOAD_TIMEOUT_MS);
    return 'sent';
  } catch (error) {
    // A chat may take text and no files, so the prompt is tried in any case.
    if (!(error instanceof BotApiError && (error.status === 400 || error.status === 413))) throw error;
    bot.logger.error({ action_id: actionId }, `telegram: ${error.message}`);
    return 'refused';
  }
}

/** False when the message cannot be changed, as when someone deleted it. */
async function edit(
  bot: Bot,
  message: PromptMessage,
  text: string,
  keyboard: InlineKeyboardMarkup,
): Promise<boolean> {
  const { chatId, messageId, actionId } = message;
  try {
    await bot.api('editMessageText', {
      chat_id: chatId,
      message_id: messageId,
      text,
      reply_markup: keyboard,
      ...FORMAT,
    });
    return true;
  } catch (error) {
    if (!isRefusal(error)) throw error;
    if (error.message.includes('message is not modified')) return true;
    bot.logger.warn({ action_id: actionId }, `telegram: ${error.message}`);
    return false;
  }
}
