import type { CallbackQuery } from 'telegraf/types';
import { formatDuration } from '../../wire/duration.js';
import { messageOf } from '../../wire/errors.js';
import { visible } from '../../wire/visible.js';
import { type Bot, operatorOf, say } from './bot.js';
import { type Button, ONE_TAP_GRANT, readButton } from './buttons.js';
import { grantLine } from './commands/grant.js';
import { askForNote } from './notes.js';
import type { Prompt, Prompts } from './prompts.js';
import { clip } from './text.js';

interface Toast {
  text: string;
  /** The tap did not do what its button says, so the text stays up until it is dismissed. */
  refused?: true;
}

const TOAST_LENGTH = 200;

/** A tap from an allowed user in the right chat. Its data is the client's word, and is checked. */
export async function takeTap(bot: Bot, prompts: Prompts, tap: CallbackQuery): Promise<Toast> {
  const button = 'data' in tap ? readButton(tap.data) : undefined;
  const prompt = button && prompts.get(button.handle);
  if (!button || !prompt)
    return { text: 'This prompt is closed: it was decided, or has expired.', refused: true };
  if (!prompt.sending && prompt.message?.messageId !== tap.message?.message_id)
    return { text: 'This is not the current message for that call. See /pending.', refused: true };
  return decide(bot, prompt, button, operatorOf(tap.from.id)).catch((error: unknown) => {
    bot.logger.error({ action_id: prompt.actionId }, `telegram: a tap failed: ${messageOf(error)}`);
    return { text: messageOf(error), refused: true };
  });
}

async function decide(
  bot: Bot,
  prompt: Prompt,
  { choice, revision }: Button,
  operator: string,
): Promise<Toast> {
  const { actionId, tool, agent } = prompt;
  if (choice === 'note') {
    askForNote(bot, prompt);
    return { text: 'Reply with your note. The call waits until then.' };
  }
  if (choice !== 'skip' && prompt.file === 'refused')
    return { text: 'The whole call could not be shown here, so it cannot be approved here.', refused: true };
  const { answer, refused } = await (choice === 'skip'
    ? bot.engine.call('deny', { actionId, operator })
    : bot.engine.call('approve', { actionId, operator, revision }));
  if (refused) return { text: answer.reason, refused };
  if (choice !== 'grant') return { text: choice === 'skip' ? 'Skipped' : 'Approved' };
  try {
    const grant = await bot.engine.call('grant', { tool, agent, operator, ...ONE_TAP_GRANT });
    say(bot, 'reply', ['Granted:', grantLine(grant, bot.clock())]);
    return { text: `Approved, with ${grant.uses} more for ${formatDuration(ONE_TAP_GRANT.durationMs)}` };
  } catch (error) {
    return { text: `Approved, but nothing was granted: ${messageOf(error)}`, refused: true };
  }
}

/** Outside the outbox and never repeated: the button spins until then, and a late answer is refused. */
export function answerTap(bot: Bot, tap: CallbackQuery, { text, refused }: Toast): void {
  const shown = clip(visible(bot.settings.mask(text)), TOAST_LENGTH);
  bot
    .api('answerCallbackQuery', { callback_query_id: tap.id, text: shown, show_alert: refused })
    .catch((error: unknown) => {
      if (!bot.stop.aborted) bot.logger.warn(`telegram: ${messageOf(error)}`);
    });
}
