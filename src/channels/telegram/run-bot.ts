import { setMaxListeners } from 'node:events';
import { messageOf } from '../../wire/errors.js';
import { pause } from './backoff.js';
import type { Bot } from './bot.js';
import { connect } from './bot-api.js';
import { sendDigests } from './digest.js';
import { createNotifier } from './notices.js';
import { createOutbox } from './outbox.js';
import { pollUpdates } from './polling.js';
import { followAction, type Prompts, refresh, resumePrompts } from './prompts.js';
import { createUpdateHandler } from './updates.js';

export type BotOptions = Pick<Bot, 'engine' | 'logger' | 'settings' | 'clock' | 'reload'>;

export interface RunningBot {
  /** For the same bot and chat. */
  replaceSettings(settings: Bot['settings']): void;
  close(): Promise<void>;
}

/** How long a shutdown waits for unsent messages. The next start sends any prompt or edit that is left. */
const DRAIN_MS = 1000;
/** A key in the outbox that no action id can equal. */
const AFTER_GAP = Symbol();

export function runBot(options: BotOptions): RunningBot {
  const { engine, logger, settings } = options;
  const stopper = new AbortController();
  const stop = stopper.signal;
  setMaxListeners(0, stop);
  const outbox = createOutbox({ logger, stop, onChatMoved });
  const bot: Bot = { ...options, api: connect(settings, stop), outbox, chatId: settings.chatId, stop };
  const prompts: Prompts = new Map();
  const notify = createNotifier(bot);
  let recalled = false;

  function onChatMoved(movedTo: number): void {
    if (movedTo === bot.chatId) return;
    logger.warn(`telegram: the group is now a supergroup, so the gate follows it to chat ${movedTo}`);
    bot.chatId = movedTo;
    outbox.add('prompt', () => engine.call('remember', { chatId: settings.chatId, movedTo }));
    for (const prompt of prompts.values()) refresh(bot, prompts, prompt);
  }

  const unsubscribe = engine.subscribe((event) => {
    // What is asked before then is still pending when the prompts are resumed.
    if (recalled && event.type === 'action') followAction(bot, prompts, event);
    if (recalled && event.type === 'gap')
      outbox.add('prompt', () => resumePrompts(bot, prompts, []), AFTER_GAP);
    notify(event);
  });

  // As a job, it is tried again if the store fails.
  outbox.add('prompt', async () => {
    const { messages, movedChats, digestDay } = await engine.call('recall');
    bot.chatId = movedChats[settings.chatId] ?? settings.chatId;
    recalled = true;
    await resumePrompts(bot, prompts, messages);
    Promise.all([
      pollUpdates(bot, createUpdateHandler(bot, prompts, onChatMoved)),
      sendDigests(bot, digestDay),
    ]).catch((error: unknown) => logger.error(`telegram: ${messageOf(error)}`));
  });

  return {
    replaceSettings(next) {
      bot.settings = next;
    },
    // It does not wait for the poll, because /reload closes a bot from inside one.
    async close() {
      unsubscribe();
      await Promise.race([outbox.idle(), pause(DRAIN_MS, stop)]);
      stopper.abort();
      await outbox.idle();
    },
  };
}
