import { LIMITS } from '../../wire/limits.js';
import { type Bot, sendHtml } from './bot.js';
import type { Prompt, Prompts } from './prompts.js';
import { type Line, line, messageHtml } from './text.js';

export function askForNote(bot: Bot, prompt: Prompt): void {
  const question = line`Reply to this message with a note for the agent, to skip ${prompt.tool} (action ${prompt.actionId}).`;
  const job = async (): Promise<void> => {
    prompt.askingForNote = true;
    try {
      const sent = await sendHtml(bot, messageHtml([question], bot.settings.mask), { force_reply: true });
      if (!prompt.message) return;
      prompt.message.questionId = sent.message_id;
      await bot.engine.call('remember', { message: prompt.message });
    } finally {
      prompt.askingForNote = false;
    }
  };
  bot.outbox.add('reply', job, `note ${prompt.actionId}`);
}

/** The prompt whose note a reply to this message is. A reply to a prompt counts once a note was asked for. */
export function promptAwaitingNote(prompts: Prompts, repliedToId: number): Prompt | undefined {
  return [...prompts.values()].find(
    ({ message }) =>
      message?.questionId !== undefined && [message.questionId, message.messageId].includes(repliedToId),
  );
}

/** Skips the call with this note. Returns what to tell the operator, which is nothing if it worked. */
export async function takeNote(
  bot: Bot,
  { actionId }: Prompt,
  typed: string,
  operator: string,
): Promise<Line[]> {
  const { security, mask } = bot.settings;
  const longest = Math.min(security.max_input_length, LIMITS.noteLength);
  if ([...typed].length > longest)
    return [`That note is over ${longest} characters. The call still waits: reply again with a shorter one.`];
  const masked = mask(typed);
  const note = (security.strip_markdown ? masked.replace(/[*_`~]/g, '') : masked).trim() || undefined;
  const { answer, refused } = await bot.engine.call('deny', { actionId, operator, note });
  return refused ? [line`The note came too late: ${answer.reason}`] : [];
}
