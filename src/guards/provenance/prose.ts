/** The values to which trusted text gives an origin. */
import { plainLinksIn, runOnNamesIn } from './links.js';
import { ANY_OPAQUE, isOpaque, type Value, valuesOf } from './values.js';
import { phrasesIn, SHORT_NUMBER, shortIdsIn, wordsIn } from './words.js';

const MOST_VALUES = 65_536;
const MOST_CHARACTERS = 1024 * 1024;
/** Work is counted in characters. Text that repeats itself gives few values, and would otherwise be cut up to its end. */
const MOST_WORK = 8 * MOST_CHARACTERS;
const WORK_PER_CANDIDATE = 32;
const ADDRESS = /^[\p{L}\p{N}][^\s@<>(),;:"]*@[\p{L}\p{N}.-]+$/u;
const BRACKETED_ADDRESS = /(?<=<)[^\s<>]{3,254}(?=>)/g;
const HOST_OR_URL = /^[\p{L}\p{N}-]+(?:\.[\p{L}\p{N}-]+)*\.\p{L}{2,}$|^localhost\b|^\d+(?:\.\d+){3}$/u;
/** These are also top-level domains, so whoever registers `notes.md` must gain nothing. */
const FILE_NAME = /\.(?:md|py|sh|rs|zip|mov|so|ps)$/i;

/** Finds the values of these `kinds`. Text past the bounds gives no origin. */
export function valuesInProse(texts: Iterable<string>, kinds: Set<string>): Value[] {
  const found = new Map<string, Value>();
  let [characters, work] = [0, 0];
  for (const text of new Set(texts)) {
    characters += text.length;
    if (characters > MOST_CHARACTERS) break;
    for (const [kind, candidate] of candidatesIn(text, kinds)) {
      for (const value of valuesOf(kind, candidate) ?? []) found.set(`${kind} ${value.canonical}`, value);
      work += WORK_PER_CANDIDATE + candidate.length;
      if (found.size >= MOST_VALUES || work > MOST_WORK) return [...found.values()];
    }
  }
  return [...found.values()];
}

function* candidatesIn(text: string, kinds: Set<string>): Iterable<[kind: string, text: string]> {
  const wantsUrls = kinds.has('url') || kinds.has('links');
  const wantsOpaque = [...kinds].some(isOpaque);
  const spaced = [text, ...runOnNamesIn(text)].join('\n');
  const hasWords = /\p{L}/u.test(text);
  if (wantsUrls) for (const link of new Set(plainLinksIn(spaced).links)) yield ['url', link];
  for (const kind of kinds)
    if (kind === 'account' || isOpaque(kind)) for (const id of shortIdsIn(text, kind)) yield [kind, id];
  for (const word of new Set([...wordsIn(spaced), ...(text.match(BRACKETED_ADDRESS) ?? [])])) {
    if (hasWords && SHORT_NUMBER.test(word)) continue;
    if (kinds.has('email') && ADDRESS.test(word)) yield ['email', word];
    if (wantsUrls && HOST_OR_URL.test(word) && !FILE_NAME.test(word)) yield ['url', word];
    if (kinds.has('account')) yield ['account', word];
    if (wantsOpaque) yield [ANY_OPAQUE, word];
  }
  if (!wantsOpaque && !kinds.has('account')) return;
  for (const phrase of phrasesIn(text)) {
    if (wantsOpaque) yield [ANY_OPAQUE, phrase];
    // An account's spaces do not count, so two numbers side by side would make a third.
    if (kinds.has('account') && (phrase === text || !/\d/.test(phrase))) yield ['account', phrase];
  }
}
