/**
 * Which values of a source are worth tracking, and how they are found again inside other text. Each
 * leaves two fingerprints, of its start and of its whole, so a search makes one look-up at most places.
 */
import { FINGERPRINT_CAPACITY } from '../fingerprint-set.js';
import { foldText } from '../text/fold.js';

/** A longer value is tracked in pieces of this length. */
export const LONGEST_PIECE = 32;
/** Text made to begin like a tainted value at every place would otherwise hold up the transaction. */
const MOST_NEAR_MISSES = 20_000;

const TOKEN = /[\p{L}\p{N}](?:[\p{L}\p{M}\p{N}._/+@-]*[\p{L}\p{M}\p{N}])?/gu;
/** The segments of a path or URL, and the runs of letters and digits. */
const PARTS = [/[a-z\d](?:[\w.+@-]*[a-z\d])?/g, /[a-z\d]+/g];
const ORDINARY_WORD = /^(?:\p{L}[\p{Ll}\p{Lo}\p{M}]{0,15}|\p{Lu}{1,16})$/u;

const [START, WHOLE] = [1, 2];
/** `fingerprintOf` leaves here, by length, the fingerprint of each prefix of the piece that it last hashed. */
const ofPrefix = new Float64Array(LONGEST_PIECE + 1);

/** The fingerprints of the values to track. It stops once it has more than a set can hold. */
export function taintOf(texts: string[], minLength: number): Float64Array {
  const fingerprints = new Set<number>();
  for (const value of trackedValuesOf(texts, minLength)) {
    for (let at = 0; at < value.length; at += LONGEST_PIECE) {
      const end = Math.min(at + LONGEST_PIECE, value.length);
      const start = Math.max(0, end - LONGEST_PIECE);
      fingerprints.add(fingerprintOf(START, value, start, start + minLength));
      fingerprints.add(fingerprintOf(WHOLE, value, start, end));
      if (fingerprints.size > FINGERPRINT_CAPACITY) return Float64Array.from(fingerprints).sort();
    }
  }
  return Float64Array.from(fingerprints).sort();
}

function* trackedValuesOf(texts: string[], minLength: number): Iterable<string> {
  for (const text of texts) {
    for (const [token] of text.matchAll(TOKEN)) {
      if (token.length < minLength || ORDINARY_WORD.test(token)) continue;
      for (const value of stretchesOf([token], minLength)) {
        yield value;
        const parts = PARTS.flatMap((part) => value.match(part) ?? []);
        yield* parts.filter((part) => part !== value && part.length >= minLength && /\d/.test(part));
      }
    }
  }
}

/** The folded stretches of the texts that are long enough to hold a tracked value. */
function stretchesOf(texts: string[], minLength: number): Set<string> {
  const tokens = texts.flatMap((text) => foldText(text).match(TOKEN) ?? []);
  return new Set(tokens.filter((token) => token.length >= minLength));
}

/** Texts made ready for a search, before it is known which values are tainted. */
export interface Haystack {
  /** The stretches, each with a space after it. */
  text: string;
  /** For each place in `text`, the fingerprint of a value that starts there, or -1 if none fits. */
  starts: Float64Array;
}

export function haystackOf(texts: string[], minLength: number): Haystack {
  const stretches = stretchesOf(texts, minLength);
  const text = [...stretches, ''].join(' ');
  const starts = new Float64Array(text.length).fill(-1);
  let offset = 0;
  for (const { length } of stretches) {
    for (let at = offset; at + minLength <= offset + length; at += 1)
      starts[at] = fingerprintOf(START, text, at, at + minLength);
    offset += length + 1;
  }
  return { text, starts };
}

/** Only a place that starts like a tainted value is hashed again, and `MOST_NEAR_MISSES` bounds those. */
export function searchForTaint(
  { text, starts }: Haystack,
  minLength: number,
  isKnown: (fingerprint: number) => boolean,
): 'found' | 'clean' | 'inconclusive' {
  let nearMisses = 0;
  for (let at = 0; at < starts.length; at += 1) {
    const start = starts[at] as number;
    if (start < 0 || !isKnown(start)) continue;
    fingerprintOf(WHOLE, text, at, Math.min(at + LONGEST_PIECE, text.length));
    for (let length = minLength; length <= LONGEST_PIECE && text[at + length - 1] !== ' '; length += 1)
      if (isKnown(ofPrefix[length] as number)) return 'found';
    nearMisses += 1;
    if (nearMisses > MOST_NEAR_MISSES) return 'inconclusive';
  }
  return 'clean';
}

/** 53 bits from two multiplicative hashes. It need not resist collisions, since one can only block a call. */
function fingerprintOf(role: number, text: string, start: number, end: number): number {
  let high = Math.imul(role, 0x27d4eb2f);
  let low = Math.imul(role, 0x165667b1);
  for (let at = start; at < end; at += 1) {
    const unit = text.charCodeAt(at);
    high = Math.imul(high ^ unit, 0x9e3779b1);
    high ^= high >>> 15;
    low = Math.imul(low ^ unit, 0x85ebca77);
    low ^= low >>> 13;
    ofPrefix[at + 1 - start] = (high >>> 11) * 2 ** 32 + (low >>> 0);
  }
  return ofPrefix[end - start] as number;
}
