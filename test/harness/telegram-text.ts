/** A refusal as the Bot API words it. */
export class ApiError extends Error {
  constructor(
    readonly code: number,
    description: string,
    readonly parameters?: object,
  ) {
    super(description);
  }
}

export function badRequest(why: string, parameters?: object): never {
  throw new ApiError(400, `Bad Request: ${why}`, parameters);
}

const TAGS = new Set(
  'a b blockquote code del em i ins pre s span strike strong tg-emoji tg-spoiler u'.split(' '),
);
const ENTITIES: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"' };
const TOKEN = /<(\/?)([\w-]+)(?:\s[^<>]*)?>|&(amp|lt|gt|quot);|&#(\d+|x[\da-f]+);|[<>&]/gi;
const unparsable = (why: string) => badRequest(`can't parse entities: ${why}`);

/** Holds the sender to the documented rule, that every other `<`, `>` and `&` is escaped. */
function parseHtml(html: string): string {
  const open: string[] = [];
  const text = html.replace(TOKEN, (token, closes, tag, name, number) => {
    if (name) return ENTITIES[name] ?? unparsable(`Unsupported entity "${token}"`);
    if (number) return String.fromCodePoint(Number(`0${number}`));
    if (!tag) unparsable(`Character "${token}" must be escaped`);
    if (!TAGS.has(tag)) unparsable(`Unsupported start tag "${tag}"`);
    if (!closes) open.push(tag);
    else if (open.pop() !== tag) unparsable(`Unmatched end tag "${tag}"`);
    return '';
  });
  if (open.length > 0) unparsable(`Can't find end tag corresponding to start tag "${open.pop()}"`);
  return text;
}

/** What a reader sees: markup parsed, and the characters that Telegram drops or blanks gone. */
export function shownText(source: string, parseMode?: string): string {
  if (!source.isWellFormed()) badRequest('text must be encoded in UTF-8');
  if (parseMode && parseMode.toUpperCase() !== 'HTML') badRequest('this fake parses only HTML');
  return (parseMode ? parseHtml(source) : source)
    .replace(/[\r\u2028-\u202e]/g, '')
    .replace(/\p{Cc}/gu, (control) => (control < ' ' && control !== '\n' ? ' ' : control))
    .trim();
}
