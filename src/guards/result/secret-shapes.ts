/** What a credential looks like in plain text. Every pattern here runs in linear time. */
import { namedSecretsIn } from './named-secrets.js';
import { isPlaceholder } from './secret-values.js';

/** Unlike a row of blocks, it is in no progress bar, so a call that holds it was copied from a result. */
export const MASK = '█[masked secret]█';

/** V8 runs out of stack on `x{n,}` in a very long run, and not on this. */
const atLeast = (count: number, characters: string): string => `[${characters}]{${count}}[${characters}]*`;
const ALPHANUMERIC = 'A-Za-z0-9';
const URL_SAFE = String.raw`\w-`;

/** The start of a word, also after an escaped line break. Looking back only after the prefix is faster. */
const word = (prefix: string, inWord = ALPHANUMERIC): string =>
  String.raw`${prefix}(?<=(?:^|[^${inWord}]|\\[nrt])${prefix})`;

const TOKEN = new RegExp(
  [
    `${word('A[KS]IA')}[A-Z0-9]{16}(?![${ALPHANUMERIC}])`,
    word('gh[pousr]_') + atLeast(36, ALPHANUMERIC),
    word('github_pat_') + atLeast(22, URL_SAFE),
    word('glpat-') + atLeast(20, URL_SAFE),
    word('xox[abeprs]-') + atLeast(10, URL_SAFE),
    `${word('AIza')}[${URL_SAFE}]{35,50}(?![${URL_SAFE}])`,
    word('[sr]k_live_') + atLeast(16, ALPHANUMERIC),
    word('whsec_') + atLeast(24, ALPHANUMERIC),
    `${word('sk-')}(?=[${URL_SAFE}]{0,40}[A-Z0-9])${atLeast(20, URL_SAFE)}`,
    word('npm_') + atLeast(36, ALPHANUMERIC),
    word('hf_') + atLeast(34, ALPHANUMERIC),
    word('pypi-AgE') + atLeast(50, URL_SAFE),
    word('xapp-') + atLeast(24, URL_SAFE),
    word('GOCSPX-') + atLeast(28, URL_SAFE),
    `${word('SG\\.')}[${URL_SAFE}]{22}\\.${atLeast(43, URL_SAFE)}`,
    word('shp(?:at|ca|pa|ss)_') + atLeast(32, ALPHANUMERIC),
    word('(?:gsk|ntn|lin_api|dop_v1)_') + atLeast(40, ALPHANUMERIC),
    word('(?:glsa|figd|dckr_pat)_') + atLeast(27, URL_SAFE),
    word('hv[sb]\\.') + atLeast(90, URL_SAFE),
    word('AGE-SECRET-KEY-1') + atLeast(58, ALPHANUMERIC),
    word('eyJ', URL_SAFE) + Array(3).fill(atLeast(10, URL_SAFE)).join('\\.'),
  ].join('|'),
  'g',
);

const AUTHORIZATION =
  /(bearer\s{1,8}(?=[\w.=~+/-]{20})|authorization["':= ]{1,6}(?:basic |token (?=[\w.-]{20})))([\w.=~+/-]+)/gi;
/** Places where only a credential can stand. Each pattern ends with it, as its one group. */
const PLACE = new RegExp(
  [
    // The password in a URL. A port is none.
    /:\/\/[^\s:/@"'\\]{0,128}:(?!\d{2,5}[?#,;])([^\s/"'\\]{3,256})(?=@)/,
    /:\/\/hooks\.slack\.com\/services\/T\w{1,16}\/B\w{1,16}\/(\w{20,64})/,
    // A Telegram bot's token, after its id.
    /:(?<=\d{8}:)(AA[\w-]{33})(?![\w-])/,
    // A line of .pgpass.
    /:5432:[\w*-]{1,64}:[\w*.@-]{1,64}:([^\s"']{3,256})/,
    // A data source name of Go's MySQL driver.
    /:(?<=\w:)([^\s:"']{3,128})(?=@tcp\()/,
    /(?:IDENTIFIED|identified) (?:(?:WITH|with) \w{1,32} )?(?:BY|by) '([^'\n]{3,256})(?=')/,
    / (?:-u|--user) (?<=curl [^\n]{0,200})["']?[\w.@-]{1,64}:([^\s"']{3,256})/,
    / -p(?<=\b(?:mysql|mysqldump|mysqladmin|mariadb)(?: [^\n|;&]{0,200})? -p)["']?([^\s"']{3,256})/,
    /sshpass -p ?["']?([^\s"']{3,256})/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'g',
);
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
  return maskNamed(
    text
      .replace(KEY_BLOCK, maskKeyBlock)
      .replace(TOKEN, maskToken)
      .replace(AUTHORIZATION, (whole, prefix: string, value: string) =>
        isPlaceholder(value) || PROSE.test(value) ? whole : prefix + MASK,
      )
      .replace(PLACE, maskPlace),
  );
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

function maskPlace(whole: string, ...groups: unknown[]): string {
  const value = groups.find((group) => group !== undefined) as string;
  return isPlaceholder(value) ? whole : whole.slice(0, -value.length) + MASK;
}

function maskNamed(text: string): string {
  let masked = '';
  let copiedTo = 0;
  for (const { start, end } of namedSecretsIn(text)) {
    masked += text.slice(copiedTo, start) + MASK;
    copiedTo = end;
  }
  return masked + text.slice(copiedTo);
}
