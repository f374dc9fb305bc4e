import type { Environment } from '../../policy/config/environment.js';
import type { Config } from '../../policy/config/schema.js';
import { settingsOf } from '../../policy/config/settings.js';
import type { Bot } from './bot.js';
import { type RunningBot, runBot } from './run-bot.js';
import { type TelegramSettings, telegramSettingsOf } from './settings.js';
import { runSharedBot } from './shared-bot.js';

interface TelegramOptions extends Pick<Bot, 'engine' | 'logger' | 'reload'> {
  config: Config;
  env: Environment;
  clock?: () => number;
}

interface TelegramChannel {
  /** Throws, and changes nothing, if `telegramSettingsOf` does. */
  reconfigure(config: Config, env: Environment): Promise<void>;
  close(): Promise<void>;
}

/** Does nothing without a `telegram` section, and never waits for the network. */
export function startTelegram({ config, env, clock = Date.now, ...parts }: TelegramOptions): TelegramChannel {
  const run = settingsOf(config).isShared ? runSharedBot : runBot;
  const start = (settings?: TelegramSettings): RunningBot | undefined =>
    settings && run({ ...parts, clock, settings });
  let current = telegramSettingsOf(config, env);
  let running = start(current);
  let closed = false;
  return {
    async reconfigure(nextConfig, nextEnv) {
      const settings = telegramSettingsOf(nextConfig, nextEnv);
      if (current && settings && sameChat(current, settings)) return running?.replaceSettings(settings);
      current = settings;
      await running?.close();
      if (!closed) running = start(settings);
    },
    async close() {
      closed = true;
      await running?.close();
    },
  };
}

function sameChat(left: TelegramSettings, right: TelegramSettings): boolean {
  return left.token === right.token && left.apiRoot === right.apiRoot && left.chatId === right.chatId;
}
