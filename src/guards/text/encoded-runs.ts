import { isUtf8 } from 'node:buffer';
import { longWordReplacer } from './long-words.js';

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
    const barren = new Set<string>();
    return replaceRuns(text, (run) => {
      if (barren.has(run)) return run;
      const decoded = textIn(run.replace(/\s/g, ''));
      if (decoded !== undefined) return replace(decoded, run);
      barren.add(run);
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
