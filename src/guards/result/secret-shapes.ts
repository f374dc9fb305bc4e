/** What a credential looks like in plain text. Every pattern here runs in linear time. */
import { namedSecretsIn, type Span } from './named-secrets.js';
import { isPlaceholder } from './secret-values.js';

/** No ordinary text holds this mask, not even a progress bar, so a call that holds it was copied from a result. */
export const MASK = '█[masked secret]█';

/** V8 runs out of stack on `x{n,}` in a very long run, and not on this. */
const atLeast = (count: number, characters: string): string => `[${characters}]{${count}}[${characters}]*`;
const ALPHANUMERIC = 'A-Za-z0-9';
const URL_SAFE = String.raw`\w-`;

/** Each kind of token, as its prefix and the rest. */
const TOKENS: [prefix: string, rest: string][] = [
  ['A[KS]IA', `[A-Z0-9]{16}(?![${ALPHANUMERIC}])`],
  ['AIza', `[${URL_SAFE}]{35,50}(?![${URL_SAFE}])`],
  ['GOCSPX-', atLeast(28, URL_SAFE)],
  ['gh[pousr]_', atLeast(36, ALPHANUMERIC)],
  ['github_pat_', atLeast(22, URL_SAFE)],
  ['glpat-', atLeast(20, URL_SAFE)],
  ['xox[abeprs]-', atLeast(10, URL_SAFE)],
  ['xapp-', atLeast(24, URL_SAFE)],
  ['[sr]k_live_', atLeast(16, ALPHANUMERIC)],
  ['whsec_', atLeast(24, ALPHANUMERIC)],
  ['sk-', `(?=[${URL_SAFE}]{0,40}[A-Z0-9])${atLeast(20, URL_SAFE)}`],
  ['npm_', atLeast(36, ALPHANUMERIC)],
  ['hf_', atLeast(34, ALPHANUMERIC)],
  ['pypi-', `AgE${atLeast(50, URL_SAFE)}`],
  ['SG\\.', `[${URL_SAFE}]{22}\\.${atLeast(43, URL_SAFE)}`],
  ['shp(?:at|ca|pa|ss)_', atLeast(32, ALPHANUMERIC)],
  ['(?:gsk|ntn|lin_api|dop_v1)_', atLeast(40, ALPHANUMERIC)],
  ['(?:glsa|figd|dckr_pat)_', atLeast(27, URL_SAFE)],
  ['hv[sb]\\.', atLeast(90, URL_SAFE)],
  ['AGE-SECRET-KEY-', atLeast(59, ALPHANUMERIC)],
  // A JWT may not start inside a run of its own characters, or a long run would be read again and again.
  ['eyJ', String.raw`(?<=(?:^|[^\w-]|\\[nrt])eyJ)${Array(3).fill(atLeast(10, URL_SAFE)).join('\\.')}`],
];
/** A token starts a word, also after an escaped line break. Looking back only after the prefix is faster. */
const TOKEN = new RegExp(
  TOKENS.map(
    ([prefix, rest]) => String.raw`${prefix}(?<=(?:^|[^${ALPHANUMERIC}]|\\[nrt])${prefix})${rest}`,
  ).join('|'),
  'g',
);
/** Most text has no prefix at all. That is quickest to tell by the last sign of each, which is seldom a letter. */
const PREFIXES = TOKENS.map(([prefix]) => prefix);
const ANY_PREFIX = new RegExp(
  [
    `[_-](?=[${URL_SAFE}]{10})(?<=${PREFIXES.filter((prefix) => /[_-]$/.test(prefix)).join('|')})`,
    ...PREFIXES.filter((prefix) => !/[_-]$/.test(prefix)),
  ].join('|'),
);
const AUTHORIZATION =
  /(bearer\s{1,8}(?=[\w.=~+/-]{20})|authorization["':= ]{1,6}(?:basic |token (?=[\w.-]{20})))([\w.=~+/-]+)/gi;
/**
 * Places where only a credential can stand. Each pattern ends with it, and is tried only on text that holds
 * its sign. A sign that starts with a rare character is the quickest to look for.
 */
const PLACES: [sign: string, pattern: RegExp][] = [
  // This is the password in a URL, which must not be a port.
  ['://', /:\/\/[^\s:/@"'\\]{0,128}:(?!\d{2,5}[?#,;])([^\s/"'\\]{3,256})(?=@)/g],
  ['k.com/services', /hooks\.slack\.com\/services\/T\w{1,16}\/B\w{1,16}\/(\w{20,64})/g],
  // A Telegram bot's token, after its id.
  [':AA', /:(?<=\d{8}:)(AA[\w-]{33})(?![\w-])/g],
  // A line of .pgpass.
  ['5432:', /:5432:[\w*-]{1,64}:[\w*.@-]{1,64}:([^\s"']{3,256})/g],
  // A data source name of Go's MySQL driver.
  ['@tcp(', /:(?<=\w:)([^\s:"']{3,128})(?=@tcp\()/g],
  ["BY '", /IDENTIFIED (?:WITH \w{1,32} )?BY '([^'\n]{3,256})(?=')/g],
  ["by '", /identified (?:with \w{1,32} )?by '([^'\n]{3,256})(?=')/g],
  ['-u', /curl (?:[^\n]{0,200}? )?(?:-u|--user) ["']?[\w.@-]{1,64}:([^\s"']{3,256})/g],
  ['ql', /mysql(?:dump|admin)? (?:[^\n|;&]{0,200}? )?-p["']?([^\s"']{3,256})/g],
  ['-p', /sshpass -p ?["']?([^\s"']{3,256})/g],
];
/** Words, as in "bearer authentication/authorization". */
const PROSE = /^[a-z]{1,16}(?:[-_/.][a-z]{1,16}){0,8}\.?$/;

const BASE64_BEFORE = /(?<=([\w+/-]{0,96}))/y;
const BASE64_AFTER = /[\w+/-]{0,96}/y;
/** No line of wrapped base64 is shorter, but the last. */
const BASE64_LINE_LENGTH = 64;
/** How PNG, JPEG, GIF, WebP and WAV files begin in base64. */
const MEDIA = /^(?:iVBORw0KGg|[/_]9j[/_]|R0lGOD[dl]h|UklGR)/;

const KEY_HEADER = /-----BEGIN [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----/;
/** Up to the footer, which a key that was cut off lacks. */
const KEY_BLOCK = new RegExp(`(${KEY_HEADER.source})((?:[^-]|-(?!----)){0,16384})`, 'g');
const KEY_LINE = /(\\[nrt])|[A-Za-z0-9+/=]{8,}/g;
const LONG_KEY_LINE = /(\\[nrt])|[A-Za-z0-9+/=]{40,}/g;

export function maskShapes(text: string): string {
  let masked = text.replace(KEY_BLOCK, maskKeyBlock);
  if (ANY_PREFIX.test(masked)) masked = masked.replace(TOKEN, maskToken);
  masked = masked.replace(AUTHORIZATION, (whole, prefix: string, value: string) =>
    isPlaceholder(value) || PROSE.test(value) ? whole : prefix + MASK,
  );
  for (const [sign, pattern] of PLACES) {
    if (masked.includes(sign)) masked = masked.replace(pattern, maskPlace);
  }
  return maskSpans(masked, namedSecretsIn(masked));
}

/** Whether this base64 is an image or a sound, which a mask would break. */
export function isMedia(base64: string): boolean {
  return MEDIA.test(base64);
}

/** Whether the text ends with the first line of a private key. */
export function opensKey(text: string): boolean {
  return text.trimEnd().endsWith('-----') && KEY_HEADER.test(text.slice(-64));
}

/** Only the lines of base64 are masked, so quotes, escapes and line numbers around them survive. */
function maskKeyBlock(block: string, header: string, body: string, at: number, text: string): string {
  const isWhole = text.startsWith('-----END ', at + block.length);
  const lines = isWhole && !/[(){}]/.test(body) ? KEY_LINE : LONG_KEY_LINE;
  return header + body.replace(lines, (_line, lineBreak?: string) => lineBreak ?? MASK);
}

function maskToken(token: string, at: number, text: string): string {
  return isPlaceholder(token) || isPartOfBase64(token, at, text) ? token : MASK;
}

/** Enough base64 holds any prefix by chance. Unlike a path with a token in it, it is rich in capitals. */
function isPartOfBase64(token: string, at: number, text: string): boolean {
  if (token.includes('.')) return false;
  BASE64_BEFORE.lastIndex = at;
  BASE64_AFTER.lastIndex = at + token.length;
  const around = `${BASE64_BEFORE.exec(text)?.[1]}${BASE64_AFTER.exec(text)?.[0]}`;
  if (isMedia(around)) return true;
  const length = around.length + (/[_-]/.test(token) ? 0 : token.length);
  return length >= BASE64_LINE_LENGTH && around.replace(/[^A-Z]/g, '').length >= around.length / 5;
}

function maskPlace(whole: string, value: string): string {
  return isPlaceholder(value) ? whole : whole.slice(0, -value.length) + MASK;
}

/** The spans are in order, and do not overlap. */
export function maskSpans(text: string, spans: Span[]): string {
  let masked = '';
  let copiedTo = 0;
  for (const { start, end } of spans) {
    masked += text.slice(copiedTo, start) + MASK;
    copiedTo = end;
  }
  return masked + text.slice(copiedTo);
}
