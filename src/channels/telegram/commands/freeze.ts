import type { Freeze } from '../../../machines/controls/freeze.js';
import { formatTime } from '../../../wire/time.js';
import type { Bot } from '../bot.js';
import { clip, type Line, line } from '../text.js';
import type { ChatCommand } from './command.js';

const REASON_LENGTH = 500;

export const freeze: ChatCommand = {
  takes: '[reason]',
  summary: 'deny every call until /unfreeze',
  async run({ bot, operator, rest }) {
    const reason = reasonOf(bot, rest);
    const { changed, freeze: frozen } = await bot.engine.call('freeze', { by: operator, reason });
    return [changed ? 'Tool gate frozen. /unfreeze lifts it.' : 'It was already frozen.', freezeLine(frozen)];
  },
};

export const unfreeze: ChatCommand = {
  summary: 'let calls through again',
  async run({ bot, operator }) {
    const { changed } = await bot.engine.call('unfreeze', { by: operator });
    return [changed ? 'Tool gate unfrozen.' : 'The tool gate was not frozen.'];
  },
};

/** A reason that is too long is cut, because refusing it would leave the calls running. */
export function reasonOf(bot: Bot, typed: string): string | undefined {
  return clip(bot.settings.mask(typed), REASON_LENGTH) || undefined;
}

export function freezeLine({ by, atMs, reason }: Freeze): Line {
  return line`Tool gate: FROZEN by ${by} since ${formatTime(atMs)} (${reason ?? 'no reason given'})`;
}
