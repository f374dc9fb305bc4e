import { formatDuration } from '../../../wire/duration.js';
import { openApprovals } from '../open-approvals.js';
import { refresh } from '../prompts.js';
import { line } from '../text.js';
import type { ChatCommand } from './command.js';

export const pending: ChatCommand = {
  summary: 'the calls that wait for a human',
  async run({ bot, prompts }) {
    for (const prompt of prompts.values())
      if (!prompt.message || prompt.file === 'refused') refresh(bot, prompts, prompt);
    const lines = [];
    for await (const { tool, agent, action_id: id, expires_at: expiresAt } of openApprovals(bot)) {
      const left = formatDuration(Date.parse(expiresAt) - bot.clock());
      lines.push(line`tool-gate / ${tool} (agent: ${agent}), action ${id}, ${left} left`);
    }
    return lines.length === 0 ? ['No gates open.'] : [`${lines.length} waiting, oldest first:`, ...lines];
  },
};
