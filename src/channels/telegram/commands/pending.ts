import { formatDuration } from '../../../wire/duration.js';
import { refresh } from '../prompts.js';
import { line } from '../text.js';
import type { ChatCommand } from './command.js';

export const pending: ChatCommand = {
  summary: 'the calls that wait for a human',
  async run({ bot, prompts }) {
    for (const prompt of prompts.values()) if (!prompt.message) refresh(bot, prompts, prompt);
    const approvals = await bot.engine.call('pending', {});
    if (approvals.length === 0) return ['No gates open.'];
    return [
      `${approvals.length} waiting, oldest first:`,
      ...approvals.map(({ tool, agent, action_id: id, expires_at: expiresAt }) => {
        const left = formatDuration(Date.parse(expiresAt) - bot.clock());
        return line`tool-gate / ${tool} (agent: ${agent}), action ${id}, ${left} left`;
      }),
    ];
  },
};
