import type { Containment, Target } from '../../../machines/containment.js';
import { CONTAINABLES } from '../../../wire/operating.js';
import { formatTime } from '../../../wire/time.js';
import { type Line, line } from '../text.js';
import type { ChatCommand } from './command.js';
import { reasonOf } from './freeze.js';

const TARGET = `<${CONTAINABLES.join('|')}> <id>`;
/** An id with spaces goes in quotes, which a phone makes curly. */
const ORDER = /^(\S+)\s+(?:["“„](.+?)["”“]|(\S+))(?:\s+(.*))?$/s;

export const contain: ChatCommand = {
  takes: `${TARGET} [reason]`,
  summary: 'deny all its calls until /release',
  async run({ bot, operator, rest }) {
    const order = parseOrder(rest);
    if (!order) return [`Usage: /contain ${contain.takes}`, line`For example ${'/contain agent inbox'}`];
    const { changed, containment } = await bot.engine.call('contain', {
      ...order.target,
      by: operator,
      reason: reasonOf(bot, order.words),
    });
    const heading = changed ? 'Contained. /release lifts it.' : 'It was already contained.';
    return [heading, containmentLine(containment)];
  },
};

export const release: ChatCommand = {
  takes: TARGET,
  summary: 'lift a containment',
  async run({ bot, operator, rest }) {
    const order = parseOrder(rest);
    if (!order || order.words) return [`Usage: /release ${TARGET}`, 'Put an id with spaces in quotes.'];
    const { kind, id } = order.target;
    const { changed } = await bot.engine.call('release', { kind, id, by: operator });
    return [changed ? line`Released ${kind} ${id}.` : line`${kind} ${id} was not contained.`];
  },
};

export const contained: ChatCommand = {
  summary: 'what is contained',
  async run({ bot }) {
    const all = await bot.engine.call('contained');
    return all.length === 0 ? ['Nothing is contained.'] : all.map(containmentLine);
  },
};

export function containmentLine({ kind, id, caller, by, atMs, reason }: Containment): Line {
  const what = caller ? `${id} of caller ${caller}` : id;
  return line`${kind} ${what}: by ${by} since ${formatTime(atMs)} (${reason ?? 'no reason given'})`;
}

function parseOrder(text: string): { target: Target; words: string } | undefined {
  const [, word, quotedId, bareId, words = ''] = ORDER.exec(text) ?? [];
  const kind = CONTAINABLES.find((each) => each === word?.toLowerCase());
  const id = quotedId ?? bareId;
  return kind && id ? { target: { kind, id }, words } : undefined;
}
