import { line } from '../text.js';
import type { ChatCommand } from './command.js';

export const reload: ChatCommand = {
  summary: 'read the config file again',
  run: async ({ bot, operator }) =>
    (await bot.reload(operator)).split('\n').map((summary) => line`${summary}`),
};
