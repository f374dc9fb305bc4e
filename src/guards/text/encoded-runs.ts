import { isUtf8 } from 'node:buffer';

/**
 * Base64 in either alphabet, or hex: wrapped over lines, on one line, or short and padded.
 * `x{16}x*` is written for `x{16,}`, on which V8 runs out of stack in a very long run.
 */
const RUN =
  /[\w+/-]{10}(?:[\w+/-]{50}[\w+/\r\n-]*(?<![\r\n])={0,2}|[\w+/-]{6}[\w+/-]*={0,2}|[\w+/-]{0,5}={1,2})/y;
const NOT_HEX = /[^\da-f]/i;
const CONTROL = /[^\P{Cc}\t\r\n]/u;
/** Long enough that random bytes almost never hold one. */
const READABLE_STRETCH = /[ -~\t\r\n]{20}[ -~\t\r\n]*/g;
/** Four digits of base64 that can stand for ASCII. Most long names fail this, and so are never decoded. */
const ASCII_GROUP = '[CDI-Za-f][AC-HQS-Xgi-nwyz0-3][AEIMQUYcgkosw048BFJNRVZdhlptx159].';
const ASCII_GROUPS = new RegExp(`(?:${ASCII_GROUP}){5}`);
/** A first digit of base64 that gives neither a control character nor the middle of a UTF-8 sequence. */
const TEXT_START = /^[CDI-Za-fw-z0-9]/;

type Encoding = 'base64' | 'hex';
type RunReplacer = (text: string, replace: (decoded: string, run: string) => string) => string;

/** Replaces each run of base64 or hex that holds text and has at least `leastLength` digits. */
export function encodedRunReplacer(leastLength: number): RunReplacer {
  const replaceRuns = longWordReplacer(/[\w+/-]/, leastLength, RUN);
  return (text, replace) => {
    const withoutText = new Set<string>();
    return replaceRuns(text, (run) => {
      if (withoutText.has(run)) return run;
      const decoded = textIn(run.replace(/\s/g, ''));
      if (decoded !== undefined) return replace(decoded, run);
      withoutText.add(run);
      return run;
    });
  };
}

function textIn(digits: string): string | undefined {
  return (
    (NOT_HEX.test(digits) ? undefined : (wholeText(digits, 'hex') ?? stretchesIn(digits, 'hex'))) ??
    (TEXT_START.test(digits) ? wholeText(digits, 'base64') : undefined) ??
    (ASCII_GROUPS.test(digits) ? stretchesIn(digits, 'base64') : undefined)
  );
}

function wholeText(digits: string, encoding: Encoding): string | undefined {
  const bytes = Buffer.from(digits, encoding);
  const text = isUtf8(bytes) ? bytes.toString() : '';
  return text && !CONTROL.test(text) ? text : undefined;
}

/** Text may stand between binary bytes, or after a prefix that shifts the groups of digits. */
function stretchesIn(digits: string, encoding: Encoding): string | undefined {
  const stretches = (encoding === 'hex' ? [0, 1] : [0, 1, 2, 3]).flatMap(
    (shift) => Buffer.from(digits.slice(shift), encoding).toString('latin1').match(READABLE_STRETCH) ?? [],
  );
  return stretches.join('\n') || undefined;
}

type Replacer = (text: string, replace: (word: string) => string) => string;

/**
 * Replaces what the sticky `pattern` matches at the start of each word of `leastLength` or more ASCII
 * `letters`. Looking that far ahead skips most of ordinary text, which a global regex would read twice.
 */
function longWordReplacer(letters: RegExp, leastLength: number, pattern: RegExp): Replacer {
  const table = Uint8Array.from({ length: 128 }, (_, unit) =>
    Number(letters.test(String.fromCharCode(unit))),
  );
  const isLetter = (unit: number): boolean => unit < 128 && table[unit] === 1;

  return (text, replace) => {
    let replaced = '';
    let copiedTo = 0;
    for (let start = 0; start + leastLength <= text.length; ) {
      let at = start + leastLength - 1;
      while (at >= start && isLetter(text.charCodeAt(at))) at--;
      if (at >= start) {
        start = at + 1;
        continue;
      }
      pattern.lastIndex = start;
      const word = pattern.exec(text)?.[0] ?? '';
      const replacement = word && replace(word);
      if (replacement !== word) {
        replaced += text.slice(copiedTo, start) + replacement;
        copiedTo = start + word.length;
      }
      start += word.length || leastLength;
    }
    return replaced + text.slice(copiedTo);
  };
}
