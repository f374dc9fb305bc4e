import type { TelegramConfig } from '../../policy/config/telegram.js';
import { pause } from './backoff.js';
import { type Bot, sendHtml } from './bot.js';
import { statusLines } from './commands/status.js';
import { type Line, line, messageHtml } from './text.js';

const DAY_MS = 24 * 60 * 60_000;
const CHECK_MS = 1000;

type Schedule = NonNullable<TelegramConfig['digest']>;

/** Tells the local day of an instant, once that day's digest is due. */
export function dueDayReader({ at, timezone }: Schedule): (atMs: number) => string | undefined {
  // Swedish writes `2031-04-09 08:30`, which sorts as text.
  const format = new Intl.DateTimeFormat('sv-SE', {
    timeZone: timezone,
    dateStyle: 'short',
    timeStyle: 'short',
  });
  return (atMs) => {
    const [day, time = ''] = format.format(atMs).split(' ');
    return time >= at.padStart(5, '0') ? day : undefined;
  };
}

/** Sends one digest a local day, late if the gate was down at the time, until the bot stops. */
export async function sendDigests(bot: Bot, lastDay = ''): Promise<void> {
  let doneDay = lastDay;
  let schedule: Schedule | undefined;
  let dueDay: ReturnType<typeof dueDayReader> | undefined;
  while (!bot.stop.aborted) {
    if (schedule !== bot.settings.digest) {
      schedule = bot.settings.digest;
      dueDay = schedule && dueDayReader(schedule);
    }
    const day = dueDay?.(bot.clock());
    if (day !== undefined && day > doneDay) {
      doneDay = day;
      queueDigest(bot, day);
    }
    await pause(CHECK_MS, bot.stop);
  }
}

function queueDigest(bot: Bot, digestDay: string): void {
  let sent = false;
  const job = async (): Promise<void> => {
    const lines = sent ? [] : await digestLines(bot, digestDay);
    if (lines.length > 0) await sendHtml(bot, messageHtml(lines, bot.settings.mask));
    sent = true;
    await bot.engine.call('remember', { digestDay });
  };
  bot.outbox.add('notice', job, 'digest');
}

/** None for a day on which nothing happened and nothing waits. */
async function digestLines({ engine }: Bot, day: string): Promise<Line[]> {
  const status = await engine.call('status');
  const counts = await engine.call('tally', { sinceMs: status.nowMs - DAY_MS });
  if (counts.length === 0 && status.pendingCount === 0 && !status.freeze && status.containedCount === 0)
    return [];
  const byTool = new Map<string, string[]>();
  for (const { tool, state, count } of counts)
    byTool.set(tool, [...(byTool.get(tool) ?? []), `${count} ${state}`]);
  return [
    `[tool-gate] Daily digest, ${day}`,
    ...statusLines(status),
    `Calls in the last 24 hours: ${counts.reduce((sum, { count }) => sum + count, 0)}`,
    ...Array.from(byTool, ([tool, states]) => line`${tool}: ${states.join(', ')}`),
  ];
}
