import { SallyportError } from '../../wire/errors.js';

/** Sorts after every character of encoded text, so it closes the range of a prefix. */
export const LAST_CHARACTER = '\u{10ffff}';

const ESCAPE = '\x01';
/** PostgreSQL's text holds no NUL and no lone surrogate. */
const UNFIT = new RegExp(`[\\0${ESCAPE}\\p{Surrogate}${LAST_CHARACTER}]`, 'gu');
const ESCAPED = new RegExp(`${ESCAPE}([0-9a-f]{6})`, 'g');

/** An entry of an index holds about 2,700 bytes, and a longer one would fail its whole batch. */
const MOST_KEY_BYTES = 2500;

/** Ordinary text stays as it is, and so do prefixes. JSON needs no encoding. */
export function encode(text: string): string {
  return text.replace(UNFIT, (unfit) => ESCAPE + unfit.codePointAt(0)?.toString(16).padStart(6, '0'));
}

export function decode(text: string): string {
  return text.replace(ESCAPED, (_, digits: string) => String.fromCodePoint(Number.parseInt(digits, 16)));
}

/** `encode` for text that is about to enter an index. */
export function encodeKey(text: string): string {
  const key = encode(text);
  if (Buffer.byteLength(key) <= MOST_KEY_BYTES) return key;
  throw new SallyportError('bad_input', `a name or id passes the store's limit of ${MOST_KEY_BYTES} bytes`);
}
