/** Finds the value that goes with a name such as `password`, in the syntax of code, config files and commands. */
import {
  type Certainty,
  isRandom,
  isSecret,
  JUDGED_LENGTH,
  NAME_ENDING,
  namesCredential,
  numbersIn,
  SHORTEST_PASSWORD_LENGTH,
} from './secret-values.js';

/** The text from `start` up to `end`. */
export interface Span {
  start: number;
  end: number;
}

/** A name, and the syntax that leads from it to a value. */
interface Lead {
  text: string;
  name: string;
  nameAt: number;
  kind: 'element' | 'assignment' | 'adjacent';
  link: string;
}

const QUOTE = String.raw`\\?["'\x60]`;
const GAP = '[ \\t]{0,32}';
/** White space that may cross a line, whose number may be printed before it. */
const BREAK = String.raw`(?:\s|\\[nr]){1,64}(?:\d{1,6}[\t→] {0,64})?`;
/** What a declaration puts between the name and `=`, as in `password: string` or `password[]`. */
const TYPE = String.raw`(?::[ ]?[&\w][\w.'<>[\]?| ]{0,24}?| string|\[\d{0,4}\])`;

/** `<password>…`, and a property list's `<key>Password</key><string>…`. */
const ELEMENT = String.raw`(?:(?: [\w:]{1,32}="[^"<>]{0,128}"){0,3}"?>(?:${BREAK})?(?:<value>)?|</(?:key|name|param-name)>(?:${BREAK})?<(?:string|value|param-value)>)(?:<!\[CDATA\[)?`;
const ASSIGNMENT = [
  // The name and the value are fields of their own, as in Kubernetes, .NET and Terraform.
  String.raw`(?:${QUOTE})?(?:,| \{)?${BREAK}(?:${QUOTE})?(?:value|default)(?:${QUOTE})?${GAP}[:=]${GAP}`,
  // A YAML block.
  `: [|>]-?${BREAK}`,
  `${TYPE}${GAP}=${GAP}(?=[a-z@]?${QUOTE})`,
  String.raw`(?:${QUOTE}\]?|\]|\*\*)?${GAP}(?:=>|:=|\?=|<-|:-|:\*\*|=(?!=)|:(?!:))${GAP}`,
].join('|');
/** An argument, a fallback or a comparison that is quoted, or else just the next word. */
const ADJACENT = String.raw`(?:${QUOTE}[\])]?)?${GAP}(?:[,(]|\|\||\?[?:]|or|[!=]==?)${GAP}(?=${QUOTE})|(?: is:?|${GAP}\|)?[ \t]{1,32}(?=\S{6})`;
const LEAD = new RegExp(`(${NAME_ENDING})(?![a-z_])(?:(${ELEMENT})|(${ASSIGNMENT})|${ADJACENT})`, 'gi');

/** Most keys and tokens in code are followed by too short a word to be one, which is quick to see. */
const KEY_ENDING = /^(?:[Tt]oken|[Aa]uth|[Kk]ey)/;
const KEY_START = /(?:[bruLN@]?\\?["'`]{1,3})?[^\s"'`]{8}/y;
/** The rest of a name, read back from its ending. The `n` of an escaped line break is no part of it. */
const NAME_START = /(?<=(?<!\\)([\w.-]{0,48}))/y;
const OPENING_TAG = /(?<=<(?:\w{1,16}:)?|<key>|[<-]name>|(?:name|key)=")/y;
const ELEMENT_TEXT = /[^<\n]{1,1024}?(?=\]\]>|\s{0,64}<\/)/y;
/** A string with any prefix of its language. Inside another string, its quotes are escaped. */
const QUOTED =
  /(?:[bruLN@]|\[\]byte\(|ConvertTo-SecureString )?(?:\\(["'])([^\n]{0,1024}?)\\\1|("""|["'`])((?:\\.|[^\\\n]){0,4096}?)\3)/y;
/** It stops at the next field of a query, a connection string or an object, and at a closing tag. */
const UNQUOTED = /[^\s"'`\\]*?(?=[\s"'`\\]|$|[&;,][\w.]{1,32}[=:]|&amp;|;\w{1,16} [\w ]{1,24}=|<\/)/y;
/** ODBC quotes a value with braces. */
const BRACED = /(?<=;\w{3,8}=\{)[^{}\n]{1,256}(?=\})/y;
const UNBROKEN = /[^\s"'`]\S*/y;
const CLOSERS = /(?:[)\]]{1,8}:|[)}\]]{0,8}[;,&]?)$/;
const OPENING_BRACKETS: Record<string, string> = { ')': '(', ']': '[', '}': '{' };
const SENTENCE_END = /[)}\]]{0,8}[;,.:]?$/;
/** A quote that closes the string which the name is in, as in `"password=" + value + "&"`. */
const BETWEEN_STRINGS = /^(?:\s|[,)+.].*\s|[,+.][\w$.()[\]]+[,+.]$|\)[.,;]|,\w+[:=]$)/;

/** The start of a line, after any line number or file name that the tool printed. */
const LINE_START = String.raw`(?:^|\n|\\n)(?: {0,8}\d{1,6}[\t→]|[\w./-]{1,128}:(?:\d{1,6}:)?)?`;
const STARTS_LINE = new RegExp(`(?<=${LINE_START}\\ufeff?(?:export |# ?)?)`, 'y');
/** An indented line that goes on with no list of arguments or fields. */
const STARTS_ENTRY = new RegExp(String.raw`(?<=(?:^|[^,{(\s])\r?${LINE_START} {0,32}(?:- )?)`, 'y');
const ENDS_LINE = /[ \t]{0,32}(?:$|[\r\n]|\\[rn])|[ \t]{1,32}#/y;
/** The start of a field in a query or a connection string. */
const STARTS_PARAMETER = /(?<=[?&]|=[^\s;]{0,128}; ?)/y;
const IN_NETRC = /(?<=machine \S{1,128}\s{1,16}login \S{1,128}\s{1,16})/y;
const ENVIRONMENT_NAME = /^[A-Z][A-Z\d_]*$/;

const IDENTIFIER = String.raw`[$@#]?[a-z_][\w$]*`;
/** A variable, or a member of one. */
const MEMBERS = new RegExp(String.raw`^[&*!]{0,2}${IDENTIFIER}(?:(?:[?!]?\.|::|->)${IDENTIFIER})*$`, 'i');
const BRACKETS = /\([^()]*\)|\[[^[\]]*\]|<[^<>]*>/g;
const UNCLOSED_BRACKET = /[([][\w.([=]{1,64}$/;
/** Identifiers and operators, where a space stands for a pair of brackets and what is in it. */
const EXPRESSION = new RegExp(
  String.raw`^[&*!]{0,2}${IDENTIFIER}(?:(?:[?!]?\.|::|->|\|\|?|&&|\?\?|[!=]==?|\+)${IDENTIFIER}|!? )*(?:[([{<]|[!?]?[,;]?)$`,
  'i',
);
const CALL = /^[a-z_][a-z_.]{2,64}(?:\d\d?[a-z_.]{0,32})?[([](?:$|["']|[\w.]*[)\]](?:$|[.,;]))/i;
/** Identifiers, and the sign after them that shows that code goes on. */
const OPERAND = /^[&*]?([$@#]?[a-z_][\w$.#:]*)(?:[()[<{?|,]|&&|->|[!=]=|!\.)/i;
/** Signs that code does not put after a word, or a word straight after a call. */
const FOREIGN_TO_CODE = /\w[@#%^~]|^\w+\(\w*\)\w/;
const HYPHENATED_WORDS = /^[a-z]+(?:-[a-z]+)+$/i;
const OPENER = /^[=>!([{|]/;
const REGEX_LITERAL = /^\/.*[[(^$].*\/[gimsuy]*$|^\/[[(^]/;
/** This much of a value that is no secret is searched again, for a name at its end. */
const REREAD_LENGTH = 32;

/** Where the text gives a credential a name, in order. */
export function namedSecretsIn(text: string): Span[] {
  const spans: Span[] = [];
  LEAD.lastIndex = 0;
  for (let match = LEAD.exec(text); match; match = LEAD.exec(text)) {
    const [whole, ending = '', element, assignment] = match;
    const at = LEAD.lastIndex;
    if (KEY_ENDING.test(ending) && !matchAt(KEY_START, text, at)) continue;
    const owner = matchAt(NAME_START, text, match.index)?.[1] ?? '';
    const lead: Lead = {
      text,
      name: owner + ending,
      nameAt: match.index - owner.length,
      kind: element ? 'element' : assignment ? 'assignment' : 'adjacent',
      link: whole.slice(ending.length),
    };
    const value = element ? elementValue(lead, at) : (quotedValue(lead, at) ?? unquotedValue(lead, at));
    if (!value) continue;
    const { start, end, certainty, resumeAt = at } = value;
    const isFound = certainty && isSecret(lead.name, text.slice(start, end), certainty);
    if (isFound) spans.push({ start, end });
    LEAD.lastIndex = isFound ? end : resumeAt;
  }
  return spans;
}

interface Value extends Span {
  /** A value that is code has no certainty. */
  certainty: Certainty | undefined;
  /** Where to search on if it is no secret. */
  resumeAt?: number;
}

function matchAt(sticky: RegExp, text: string, at: number): RegExpExecArray | null {
  sticky.lastIndex = at;
  return sticky.exec(text);
}

function elementValue({ text, nameAt }: Lead, start: number): Value | undefined {
  const value = matchAt(OPENING_TAG, text, nameAt) && matchAt(ELEMENT_TEXT, text, start)?.[0];
  return value ? { start, end: start + value.length, certainty: 'literal' } : undefined;
}

function quotedValue({ text, name, nameAt, kind, link }: Lead, at: number): Value | undefined {
  const match = matchAt(QUOTED, text, at);
  if (!match) return undefined;
  const value = match[2] ?? match[4] ?? '';
  const end = at + match[0].length - (match[3]?.length ?? 2);
  const span = { start: end - value.length, end };
  if (value.length < SHORTEST_PASSWORD_LENGTH || BETWEEN_STRINGS.test(value))
    return { ...span, certainty: undefined };
  const isUpperCase = ENVIRONMENT_NAME.test(name);
  if (link === '=' && isUpperCase && matchAt(STARTS_LINE, text, nameAt))
    return { ...span, certainty: 'setting' };
  // These are SQL's `PASSWORD 'value'`, C's `#define`, PHP's `define` and a command's option.
  const isDefinition =
    (link === ' ' && (isUpperCase || name.startsWith('--'))) ||
    (isUpperCase && text.startsWith('define(', nameAt - 8));
  return { ...span, certainty: kind === 'assignment' || isDefinition ? 'literal' : 'nearby' };
}

function unquotedValue(lead: Lead, start: number): Value | undefined {
  const { text, name, nameAt, kind, link } = lead;
  const braced = matchAt(BRACED, text, start + 1)?.[0];
  if (braced) return { start: start + 1, end: start + 1 + braced.length, certainty: 'nearby' };
  // A line of an environment file holds one value, whatever signs are in it.
  const isWholeLine =
    link === '=' && name !== 'PWD' && ENVIRONMENT_NAME.test(name) && (text[nameAt - 1] ?? '\n') === '\n';
  const run = matchAt(isWholeLine ? UNBROKEN : UNQUOTED, text, start)?.[0] ?? '';
  const value = isWholeLine ? run : withoutEnding(run, kind);
  if (value.length < SHORTEST_PASSWORD_LENGTH) return undefined;
  const end = start + value.length;
  const certainty = certaintyOf(lead, value.slice(0, JUDGED_LENGTH), end);
  return { start, end, certainty, resumeAt: Math.max(start, end - REREAD_LENGTH) };
}

/** Drops what closes the sentence or the brackets around a value. Its own pair of brackets stays. */
function withoutEnding(run: string, kind: Lead['kind']): string {
  const ending = (kind === 'adjacent' ? SENTENCE_END : CLOSERS).exec(run.slice(-10))?.[0] ?? '';
  const opening = OPENING_BRACKETS[ending];
  return opening && run.includes(opening) ? run : run.slice(0, run.length - ending.length);
}

/** An unquoted value may be code, which has no certainty. */
function certaintyOf(lead: Lead, value: string, end: number): Certainty | undefined {
  const { text, name, nameAt, kind, link } = lead;
  const endsLine = matchAt(ENDS_LINE, text, end) !== null;
  if (REGEX_LITERAL.test(value) && link !== '=') return undefined;
  const isMembers = MEMBERS.test(value);
  if (link === '=' && isSetting(lead, endsLine) && (endsLine || !OPENER.test(value))) {
    return (isMembers ? isKeywordArgument(lead, value) : CALL.test(value)) ? undefined : 'setting';
  }
  if (kind === 'adjacent') {
    const isDirective = name === 'requirepass' || text.startsWith('ENV ', nameAt - 4);
    if ((isDirective && endsLine) || matchAt(IN_NETRC, text, nameAt)) return 'setting';
    return /^[a-z\d]/i.test(value) && !(isMembers && isVariable(value)) ? 'nearby' : undefined;
  }
  if (!endsLine && HYPHENATED_WORDS.test(value)) return undefined;
  if (!isMembers) return (endsLine ? isExpression(value) : opensExpression(value)) ? undefined : 'literal';
  if (!isVariable(value)) return 'literal';
  // A plain word that fills an entry of YAML is a value. In code, a comma or a bracket comes before the entry.
  const isEntry = endsLine && /: +$/.test(link) && matchAt(STARTS_ENTRY, text, nameAt);
  return isEntry && /^[a-z_]+$/.test(value) ? 'literal' : undefined;
}

/** Whether `name=` stands in an environment or properties file, a query, a connection string or a command. */
function isSetting({ text, name, nameAt }: Lead, endsLine: boolean): boolean {
  if (name.startsWith('-') || ENVIRONMENT_NAME.test(name)) return true;
  return Boolean(matchAt(STARTS_PARAMETER, text, nameAt) || (endsLine && matchAt(STARTS_LINE, text, nameAt)));
}

/** Whether what looks like a setting passes on a variable, as `PASSWORD=settings.db_password` does in a call. */
function isKeywordArgument({ text, name, nameAt }: Lead, members: string): boolean {
  const isCompound = members.includes('.') || (members.includes('_') && !ENVIRONMENT_NAME.test(name));
  return isCompound && namesCredential(members) && isVariable(members) && !matchAt(STARTS_LINE, text, nameAt);
}

/** Whether identifiers read as a programmer's names, such as `user.password2`, and not as `Summer.Rain24`. */
function isVariable(members: string): boolean {
  if (hasRandomPart(members)) return false;
  const numbers = numbersIn(members);
  if (/^(?:this|self|process\.env)\./.test(members) || numbers.length === 0) return true;
  return (
    numbers.every(({ length }) => length === 1) &&
    (namesCredential(members) || /^[a-z$_]\w*[.$]/.test(members))
  );
}

function hasRandomPart(code: string): boolean {
  return code.split(/[^\w$+]/).some(isRandom);
}

/** Whether a value that the line goes on after is the start of an expression. */
function opensExpression(value: string): boolean {
  if (FOREIGN_TO_CODE.test(value)) return false;
  const operand = OPERAND.exec(value)?.[1];
  return operand === undefined ? OPENER.test(value) : !hasRandomPart(operand);
}

/** Whether a value that ends its line is an expression, or the start of one that the next line goes on with. */
function isExpression(value: string): boolean {
  if (OPENER.test(value)) return !isRandom(value);
  if (/^[\w.]+[!?]$/.test(value)) return value.includes('.') && isVariable(value);
  const outline = value.replace(BRACKETS, ' ').replace(BRACKETS, ' ').replace(UNCLOSED_BRACKET, '(');
  return EXPRESSION.test(outline) && !hasRandomPart(outline);
}
