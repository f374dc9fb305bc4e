/** What a credential looks like in plain text. Every pattern here runs in linear time. */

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
    word('AIza') + atLeast(35, URL_SAFE),
    word('[sr]k_live_') + atLeast(16, ALPHANUMERIC),
    word('whsec_') + atLeast(24, ALPHANUMERIC),
    `${word('sk-')}(?=[${URL_SAFE}]{0,40}[A-Z0-9])${atLeast(20, URL_SAFE)}`,
    word('npm_') + atLeast(36, ALPHANUMERIC),
    word('hf_') + atLeast(34, ALPHANUMERIC),
    word('pypi-AgE') + atLeast(50, URL_SAFE),
    word('eyJ', URL_SAFE) + Array(3).fill(atLeast(10, URL_SAFE)).join('\\.'),
  ].join('|'),
  'g',
);
const AUTHORIZATION = /(bearer\s{1,8}(?=[\w.=~+/-]{20})|authorization["':= ]{1,6}basic )([\w.=~+/-]+)/gi;
const URL_PASSWORD = /(:\/\/[^\s:/@"'\\]{0,128}:)([^\s/@"'\\]{3,256})(?=@)/g;

const NAME = '(?:pass(?:word|wd|phrase)|secret|token|(?:api|access|account|secret|private)[_-]?key)';
const SECRET_NAME = new RegExp(`${NAME}$`, 'i');
const ASSIGNMENT = new RegExp(
  String.raw`(${NAME})(\\?["']?[ \t]{0,32}[:=][ \t]{0,32})(?:(\\?["'])([^\n]{0,1024}?)\3|([^\s"'\x60\\]+))`,
  'gi',
);
/** Where an unquoted value gives way to the next field of a query, a connection string or an object. */
const NEXT_FIELD = /[&;,](?:[\w ]{1,32}[=:]|$)|[)}\]]{1,8}[;,]?$/;
const CURSOR_NAME = /(?:page|next|continuation|pagination|sync|cancel|lock)[_-]?$/i;
const CODE = /^[a-z_$][\w$]*(?:[(<[]|\??\.[a-z_$#])|^[=>!([{/]/i;
const PLACEHOLDER =
  /example|placeholder|redacted|change_?me|your[_ -]|x{6}|\*{3}|\.{3}|^(?:\$[{(]|\$[a-z_]+$|[<%█]|\{\{)|^(?:my|the)?[_-]?(?:pass(?:word|wd)?|secret|string|true|false|null|none|undefined|required)$/i;

const KEY_HEADER = /-----BEGIN [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----/;
/** Up to the footer, which a key that was cut off lacks. */
const KEY_BLOCK = new RegExp(`(${KEY_HEADER.source})((?:[^-]|-(?!----)){0,16384})`, 'g');
const KEY_LINE = /(\\[nrt])|[A-Za-z0-9+/=]{8,}/g;
const LONG_KEY_LINE = /(\\[nrt])|[A-Za-z0-9+/=]{40,}/g;

export function maskShapes(text: string): string {
  const afterPrefix = (whole: string, prefix: string, value: string): string =>
    PLACEHOLDER.test(value) ? whole : prefix + MASK;
  return text
    .replace(KEY_BLOCK, maskKeyBlock)
    .replace(TOKEN, (token) => (PLACEHOLDER.test(token) ? token : MASK))
    .replace(AUTHORIZATION, afterPrefix)
    .replace(URL_PASSWORD, afterPrefix)
    .replace(ASSIGNMENT, maskAssignment);
}

/** Whether the text ends with the first line of a private key. */
export function opensKey(text: string): boolean {
  return text.trimEnd().endsWith('-----') && KEY_HEADER.test(text.slice(-64));
}

/** Whether a field of this name, with this value, is a credential. */
export function isSecretField(name: string, value: string): boolean {
  const match = SECRET_NAME.exec(name);
  if (!match || CURSOR_NAME.test(name.slice(0, match.index)) || PLACEHOLDER.test(value)) return false;
  const isMixed = /\d/.test(value) && /[a-z]/i.test(value);
  const isOneWord = !/\s/.test(value);
  if (/^pass/i.test(match[0])) return value.length >= 6 && (isOneWord || isMixed);
  return isOneWord && value.length >= 16 && (isMixed || /^[A-Za-z/+]{40}$/.test(value));
}

/** Only the lines of base64 are masked, so quotes, escapes and line numbers around them survive. */
function maskKeyBlock(block: string, header: string, body: string, at: number, text: string): string {
  const isWhole = text.startsWith('-----END ', at + block.length);
  const lines = isWhole && !/[(){}]/.test(body) ? KEY_LINE : LONG_KEY_LINE;
  return header + body.replace(lines, (_line, lineBreak?: string) => lineBreak ?? MASK);
}

type AssignmentMatch = [
  string,
  string,
  string,
  string | undefined,
  string | undefined,
  string,
  number,
  string,
];

function maskAssignment(...[, ending, sign, quote, quoted, bare, at, text]: AssignmentMatch): string {
  const name = text.slice(Math.max(0, at - 16), at) + ending;
  if (quoted !== undefined) {
    const value = isSecretField(name, quoted) ? MASK : maskInner(quoted);
    return ending + sign + quote + value + quote;
  }
  const end = bare.search(NEXT_FIELD);
  const value = end < 0 ? bare : bare.slice(0, end);
  // Unquoted letters are a variable, unless they are written as in an environment file.
  const isLiteral = !CODE.test(value) && (/\d/.test(value) || (sign === '=' && /^[A-Z_]+$/.test(ending)));
  const shown = isLiteral && isSecretField(name, value) ? MASK : value;
  return ending + sign + shown + maskInner(bare.slice(value.length));
}

/** The further `name=value` pairs of a query or a connection string. */
function maskInner(fields: string): string {
  return fields.replace(/([&;,][\w -]{1,64})=([^&;,\s]+)/g, (pair, name: string, value: string) =>
    isSecretField(name, value) ? `${name}=${MASK}` : pair,
  );
}
