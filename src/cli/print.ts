import { visibleLines } from '../wire/visible.js';
import { writeJson } from '../wire/write-json.js';

/** Writes our own text. Text from anyone else goes through `visible` first. */
export function print(line = ''): void {
  process.stdout.write(`${line}\n`);
}

/** Indented JSON with exact numbers, in which nothing can move a terminal's cursor. */
export function printJson(value: unknown): void {
  print(visibleLines(writeJson(value, '  ')));
}

export function warn(warning: string): void {
  process.stderr.write(`warning: ${warning}\n`);
}

export function formatCount(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}
