import type { Grant } from '../../../machines/approvals/grants.js';
import { formatDuration, parseDurationMs } from '../../../wire/duration.js';
import { type Line, line } from '../text.js';
import type { ChatCommand } from './command.js';

const GRANT = /^(\S+)\s+(\S+)(?:\s+(\d+)(?:\s+(.+))?)?$/;

export const grant: ChatCommand = {
  takes: '<tool> <duration> [calls] [agent]',
  summary: 'approve a run of calls ahead',
  async run({ bot, operator, rest }) {
    const [, tool, duration = '', count, agent] = GRANT.exec(rest) ?? [];
    const durationMs = parseDurationMs(duration.toLowerCase());
    if (tool === undefined || durationMs === undefined)
      return [`Usage: /grant ${grant.takes}`, line`For example ${'/grant send_email 30m 5 inbox'}`];
    const uses = count === undefined ? undefined : Number(count);
    const issued = await bot.engine.call('grant', { tool, agent, operator, durationMs, uses });
    return ['Granted:', grantLine(issued, bot.clock())];
  },
};

export const grants: ChatCommand = {
  summary: 'the live grants',
  async run({ bot }) {
    const live = await bot.engine.call('grants');
    return live.length === 0 ? ['No live grants.'] : live.map((each) => grantLine(each, bot.clock()));
  },
};

export const ungrant: ChatCommand = {
  takes: '<id>',
  summary: 'end a grant now',
  async run({ bot, operator, rest }) {
    if (!rest) return [`Usage: /ungrant ${ungrant.takes}`, '/grants lists the ids.'];
    const { id, tool, used, uses } = await bot.engine.call('ungrant', { id: rest, operator });
    return [line`Ended ${id} for ${tool}, after ${used} of ${uses} calls.`];
  },
};

export function grantLine(
  { id, tool, agent, operator, uses, used, expiresAtMs }: Grant,
  nowMs: number,
): Line {
  const whose = agent === undefined ? 'any agent' : `agent: ${agent || '-'}`;
  const left = formatDuration(expiresAtMs - nowMs);
  return line`${id}: ${tool} (${whose}), ${uses - used} of ${uses} calls and ${left} left, by ${operator}`;
}
