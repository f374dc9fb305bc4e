import { visible } from './visible.js';

/** A command for the user to paste into a POSIX shell, in which each word stays one word. */
export function commandLine(words: string[]): string {
  return visible(words.map(shellWord).join(' '));
}

export function shellWord(word: string): string {
  return /^[\w./:-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

export function formatCount(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}
