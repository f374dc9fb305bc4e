import { fingerprintOf } from '../fingerprint-set.js';
import { foldText } from '../text/fold.js';
import { domainOf } from '../text/mailboxes.js';
import { decodedViews } from '../text/views.js';
import { canonicalUrl, plainLinksIn, runOnNamesIn } from './links.js';
import type { Value } from './values.js';
import { wordsIn } from './words.js';

const SEPARATOR = /[\s,;:=<>()[\]{}"'`|/\\?&]+/;
const NAME = /[\p{L}\p{M}\p{N}_.+@-]+/gu;
const LONGEST_DOMAIN = 253;
const LONGEST_WHOLE = 2048;
const END_OF_LIST = -1;

/** The fingerprints by which a value can be recognised in a text, however it is spelled there. */
interface TextTraces {
  traces: Float64Array;
  /** Some of the text was left out. */
  isPartial: boolean;
}

/** The traces of each word, link, address and pair of neighbouring words. It stops at `most` of them. */
export function tracesIn(texts: Iterable<string>, most: number): TextTraces {
  const pieces = new Set<string>();
  let characters = 0;
  const outcome = (isPartial: boolean) => ({ traces: Float64Array.from(pieces, fingerprintOf), isPartial });
  for (const text of new Set(texts)) {
    const room = most * 16 - characters;
    const { views, isInconclusive } = decodedViews(text.slice(0, room));
    for (const view of views) {
      for (const piece of piecesIn(view)) if (pieces.add(piece).size >= most) return outcome(true);
    }
    if (isInconclusive || text.length > room) return outcome(true);
    characters += text.length;
  }
  return outcome(false);
}

/** A value's lists of traces, one after another, each closed by `END_OF_LIST`. */
export function tracesOf({ kind, canonical, written }: Value): number[] {
  const wholes = new Set([looseOf(canonical), looseOf(written)]);
  const halves = kind === 'email' ? written.split('@').map(looseOf) : [];
  const pairs = kind === 'url' || kind === 'email' ? [] : pairsOf(partsOf(written));
  return [...Array.from(wholes, (whole) => [whole]), halves, pairs]
    .filter((pieces) => pieces.length > 0)
    .flatMap((pieces) => [...Array.from(new Set(pieces), fingerprintOf), END_OF_LIST]);
}

/** A text holds a value if it `has` every trace of any one of the value's lists. */
export function holdsValue(lists: Float64Array, has: (trace: number) => boolean): boolean {
  let hasAll = true;
  for (const trace of lists) {
    if (trace !== END_OF_LIST) hasAll &&= has(trace);
    else if (hasAll) return true;
    else hasAll = true;
  }
  return false;
}

function* piecesIn(text: string): Iterable<string> {
  if (text.length <= LONGEST_WHOLE) yield looseOf(text);
  for (const link of new Set(plainLinksIn(text).links)) yield looseOf(canonicalUrl(link));
  for (const name of new Set(text.match(NAME))) if (name.includes('.')) yield looseOf(withAsciiDomain(name));
  for (const name of runOnNamesIn(text)) yield* [looseOf(name), looseOf(canonicalUrl(name))];
  for (const word of wordsIn(text)) yield looseOf(word);
  const parts = partsOf(text);
  yield* parts;
  yield* pairsOf(parts);
}

/** As addresses and hosts are compared, so that punycode is no new spelling. */
function withAsciiDomain(name: string): string {
  const start = name.lastIndexOf('@') + 1;
  const domain = name.slice(start);
  return name.slice(0, start) + ((domain.length <= LONGEST_DOMAIN && domainOf(domain)) || domain);
}

function partsOf(text: string): string[] {
  return foldText(text).split(SEPARATOR).map(lettersOf).filter(Boolean);
}

function pairsOf(parts: string[]): string[] {
  return parts.slice(1).map((part, index) => parts[index] + part);
}

function looseOf(text: string): string {
  return lettersOf(foldText(text));
}

function lettersOf(text: string): string {
  return text.replace(/[^\p{L}\p{N}]+/gu, '');
}
