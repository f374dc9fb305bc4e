import { visible } from '../../wire/visible.js';
import type { Mask } from './mask.js';

/** Our own words, or our words around other people's values. */
export type Line = string | { words: readonly string[]; values: (string | number)[] };

/** Telegram takes 4096 characters. The rest is room for a last line. */
const MESSAGE_LENGTH = 4000;
export const VALUE_LENGTH = 300;

/** Text put into it is shown as code, where Telegram makes no link, mention or command of it. */
export function line(words: TemplateStringsArray, ...values: (string | number)[]): Line {
  return { words, values };
}

export function escapeHtml(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}

/** At most `length` characters. Both ends stay, because harm is often put last. */
export function clip(text: string, length: number): string {
  if (text.length <= length) return text;
  const gap = (count: number): string => ` [… ${count} more …] `;
  const half = Math.floor((length - gap(text.length).length) / 2);
  return `${text.slice(0, half)}${gap(text.length - 2 * half)}${text.slice(-half)}`.toWellFormed();
}

/** The length that Telegram counts, of HTML that was written here. */
export function shownLength(html: string): number {
  return html.replace(/<[^>]+>/g, '').replace(/&\w+;/g, '&').length;
}

export function lineHtml(text: Line, mask: Mask, valueLength = VALUE_LENGTH): string {
  if (typeof text === 'string') return escapeHtml(text);
  const valueHtml = (value: string | number): string =>
    typeof value === 'number'
      ? String(value)
      : `<code>${escapeHtml(clip(visible(mask(value)), valueLength)) || '-'}</code>`;
  return String.raw({ raw: text.words.map(escapeHtml) }, ...text.values.map(valueHtml));
}

/** As many of the lines as fit in one message, and a count of the rest. */
export function messageHtml(lines: Line[], mask: Mask): string {
  const fitting: string[] = [];
  let length = 0;
  for (const text of lines) {
    const html = lineHtml(text, mask);
    length += shownLength(html) + 1;
    if (length > MESSAGE_LENGTH)
      return [...fitting, `… and ${lines.length - fitting.length} more lines`].join('\n');
    fitting.push(html);
  }
  return fitting.join('\n');
}
