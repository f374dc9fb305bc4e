/** What the user's words have asked for, and what a person has approved, as keys in a run's memory. */

import { hashJson } from '../../wire/hash.js';
import type { GuardedCall } from '../guard.js';
import { toolMatcher } from '../tool-names.js';
import type { Destination, Destinations } from './destinations.js';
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

export function approvedUseKey(tool: string, { argument, kind, canonical }: Destination): string {
  return `approved use ${JSON.stringify([tool, argument, kind, canonical])}`;
}

/** Where no destinations tell one call from another, the approval covers these very arguments. */
export function approvedIntentKey({ tool, args }: GuardedCall, { found, unreadable }: Destinations): string {
  const isTold = found.length > 0 && unreadable.length === 0;
  const scope = isTold ? found.map((destination) => approvedUseKey(tool, destination)).sort() : args;
  return `approved intent ${hashJson([tool, scope])}`;
}
