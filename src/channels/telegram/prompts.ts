import type { PromptMessage } from '../../machines/approvals/channel-memory.js';
import type { ActionEvent } from '../../machines/events.js';
import type { Bot } from './bot.js';
import { handleOf } from './buttons.js';
import { openApprovals } from './open-approvals.js';
import { type FileState, promptText } from './prompt-text.js';
import { showEnded, showOpen } from './show-prompt.js';

/** An action that a human was asked about, for as long as it is open. */
export interface Prompt extends Pick<PromptMessage, 'actionId' | 'tool' | 'agent'> {
  message?: PromptMessage;
  /** A message is on its way: it can be tapped before its id is known. */
  sending?: boolean;
  /** The same for the question that asks for a note. */
  askingForNote?: boolean;
  /** It holds arguments, and so is never stored. */
  body?: string;
  file?: FileState;
  operator?: string;
}

/** By the handles that their buttons carry. */
export type Prompts = Map<string, Prompt>;

/** Takes up the messages that the last run left, and the pending actions that have none. */
export async function resumePrompts(bot: Bot, prompts: Prompts, messages: PromptMessage[]): Promise<void> {
  for (const message of messages) track(prompts, message).message ??= message;
  for await (const approval of openApprovals(bot)) {
    // Here, because a tap that waited for this start can end the action before its job has seen it.
    const { body } = promptText(approval, bot.settings.mask);
    track(prompts, { ...approval, actionId: approval.action_id }).body = body;
  }
  for (const prompt of prompts.values()) refresh(bot, prompts, prompt);
}

export function followAction(bot: Bot, prompts: Prompts, event: ActionEvent): void {
  if (event.event !== 'prompt' && (prompts.size === 0 || !prompts.has(handleOf(event.actionId)))) return;
  const prompt = track(prompts, event);
  prompt.operator = event.operator;
  refresh(bot, prompts, prompt);
}

function track(prompts: Prompts, { actionId, tool, agent }: Prompt): Prompt {
  const handle = handleOf(actionId);
  const prompt = prompts.get(handle) ?? { actionId, tool, agent };
  prompts.set(handle, prompt);
  return prompt;
}

/** The job reads the action when its turn comes, so no delay or retry can show a state that has passed. */
export function refresh(bot: Bot, prompts: Prompts, prompt: Prompt): void {
  const { actionId } = prompt;
  const job = async (): Promise<void> => {
    if (prompt.message && prompt.message.chatId !== bot.chatId) prompt.message = prompt.file = undefined;
    const [approval] = await bot.engine.call('pending', { actionId });
    const open = approval ? await showOpen(bot, prompt, approval) : await showEnded(bot, prompt);
    if (open && prompt.message) await bot.engine.call('remember', { message: prompt.message });
    if (open) return;
    prompt.message = undefined;
    prompts.delete(handleOf(actionId));
    await bot.engine.call('remember', { closedActionId: actionId });
  };
  bot.outbox.add(prompt.message?.chatId === bot.chatId ? 'reply' : 'prompt', job, actionId);
}
