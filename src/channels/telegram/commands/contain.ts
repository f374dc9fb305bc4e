import type { Containment, Target } from '../../../machines/controls/containment.js';
import { CONTAINABLES } from '../../../wire/choices.js';
import { formatTime } from '../../../wire/time.js';
import { type Line, line } from '../text.js';
import type { ChatCommand } from './command.js';
import { reasonOf } from './freeze.js';

const TARGET = `<${CONTAINABLES.join('|')}> <id>`;
/** An id with spaces goes in quotes, which a phone makes curly. */
const ORDER = /^(\S+)\s+(?:["“„](.+?)["”“]|(\S+))(?:\s+(.*))?$/s;
const CHOICE = /^by\s+(.+?)(?:\s+for\s+(.+))?$/i;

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
  takes: `${TARGET} [by <holder> [for <caller>]]`,
  summary: 'lift one containment',
  async run({ bot, operator, rest }) {
    const order = parseOrder(rest);
    const [isChoice, heldBy, caller] = CHOICE.exec(order?.words ?? '') ?? [];
    if (!order || (order.words && !isChoice))
      return [`Usage: /release ${release.takes}`, 'Put an id with spaces in quotes.'];
    const { kind, id } = order.target;
    const { changed, remaining } = await bot.engine.call('release', {
      kind,
      id,
      heldBy,
      caller,
      by: operator,
    });
    if (remaining.length === 0)
      return [changed ? line`Released ${kind} ${id}.` : line`${kind} ${id} was not contained.`];
    const heading = `${changed ? 'Released one containment' : 'No containment fits'}. Still contained:`;
    return [heading, ...remaining.map(containmentLine)];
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
