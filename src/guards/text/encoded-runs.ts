import { isUtf8 } from 'node:buffer';

/**
 * Base64 in either alphabet, or hex: wrapped over lines, on one line, or short and padded.
 * `x{16}x*` is written for `x{16,}`, on which V8 runs out of stack in a very long run.
 */
const RUN =
  /(?<![\w+/-])[\w+/-]{10}(?:[\w+/-]{50}[\w+/\r\n-]*(?<![\r\n])={0,2}|[\w+/-]{6}[\w+/-]*={0,2}|[\w+/-]{0,5}={1,2})/g;
const NOT_HEX = /[^\da-f\r\n]/i;
const CONTROL = /[^\P{Cc}\t\r\n]/u;
/** Long enough that random bytes almost never hold one. */
const READABLE_STRETCH = /[ -~\t\r\n]{20}[ -~\t\r\n]*/g;
const SHORTEST_PADDED_RUN = 28;

/** Replaces each run of base64 or hex that holds text. */
export function replaceEncodedRuns(text: string, replace: (decoded: string, run: string) => string): string {
  return text.replace(RUN, (run) => {
    const decoded = NOT_HEX.test(run)
      ? textIn(run, 'base64')
      : (textIn(run.replace(/\s/g, ''), 'hex') ?? textIn(run, 'base64'));
    return decoded === undefined ? run : replace(decoded, run);
  });
}

function textIn(run: string, encoding: 'base64' | 'hex'): string | undefined {
  const bytes = Buffer.from(run, encoding);
  const whole = isUtf8(bytes) ? bytes.toString() : undefined;
  if (whole && !CONTROL.test(whole)) return whole;
  if (run.length < SHORTEST_PADDED_RUN) return undefined;

  // Text may stand between binary bytes, or after a prefix that shifts the groups of digits.
  const stretches = (encoding === 'hex' ? [0, 1] : [0, 1, 2, 3]).flatMap(
    (shift) => Buffer.from(run.slice(shift), encoding).toString('latin1').match(READABLE_STRETCH) ?? [],
  );
  return stretches.join('\n') || undefined;
}
