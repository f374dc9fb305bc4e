import type { Status } from '../../../machines/queries/status.js';
import { type Line, line } from '../text.js';
import type { ChatCommand } from './command.js';
import { freezeLine } from './freeze.js';

export const status: ChatCommand = {
  summary: "the freeze, what waits, and today's totals",
  run: async ({ bot }) => statusLines(await bot.engine.call('status')),
};

export function statusLines({
  freeze,
  containedCount,
  pendingCount,
  grants,
  caps,
  replicas,
}: Status): Line[] {
  return [
    freeze ? freezeLine(freeze) : 'Tool gate: not frozen',
    ...(containedCount > 0 ? [`Contained: ${containedCount} (/contained)`] : []),
    ...(replicas?.some(({ hasSamePolicy }) => !hasSamePolicy) ? ['The replicas run different policies'] : []),
    `Waiting for a human: ${pendingCount}${pendingCount > 0 ? ' (/pending)' : ''}`,
    `Standing grants: ${grants.length}${grants.length > 0 ? ' (/grants)' : ''}`,
    ...caps.map(({ tool, rule, used, limit }) => line`${tool} today: ${used} of ${limit} (${rule})`),
  ];
}
