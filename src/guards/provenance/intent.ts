import { toolMatcher } from '../tool-names.js';
import type { Options } from './options.js';

export interface Intent {
  /** Set in the run's memory once the user has said one of the words. */
  key: string;
  words: string[];
  appliesTo(tool: string): boolean;
}

/** Scripts that put no space between words. Each of their characters counts as one. */
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/gu;

export function compileIntents(config: Options['intent']): Intent[] {
  return Object.entries(config).map(([tool, words]) => ({
    key: `intent ${tool}`,
    words,
    appliesTo: toolMatcher([tool]),
  }));
}

export function intentsShownBy(input: string, intents: Intent[]): Intent[] {
  const said = intents.length > 0 ? spaced(input) : '';
  return intents.filter(({ words }) => words.some((word) => said.includes(spaced(word))));
}

function spaced(text: string): string {
  return ` ${text.toLowerCase().replace(UNSPACED, ' $& ')} `.replace(/[^\p{L}\p{M}\p{N}]+/gu, ' ');
}
