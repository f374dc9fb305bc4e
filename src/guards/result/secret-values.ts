/** Whether a value is a credential, judged by its name, by how it is written and by the syntax around it. */

/**
 * How firmly the syntax says that a value is a literal which belongs to its name.
 * - `setting`: nothing else can stand there, as in `DB_PASSWORD=value`.
 * - `literal`: it is text, but may be a label or a route, as in `password: "value"`.
 * - `nearby`: it only follows the name, as in `password value`.
 */
export type Certainty = 'setting' | 'literal' | 'nearby';

export const SHORTEST_PASSWORD_LENGTH = 6;
const SHORTEST_KEY_LENGTH = 12;
const USUAL_KEY_LENGTH = 16;
/** The start of a value tells what it is, so no more is read. */
export const JUDGED_LENGTH = 256;

/** The source of a pattern for how the name of a credential ends. It is meant to ignore letter case. */
export const NAME_ENDING =
  '(?:pass(?:word|wd|phrase)?|pwd?|psk|secret|token|auth|key)(?:[_-]?(?:\\d\\d?|base|confirmation|value|prod|production|staging|dev))?';
const SECRET_NAME = new RegExp(`${NAME_ENDING}$`, 'i');
/** Most keys are those of a map. These words make one a credential. */
const KEY_PURPOSE =
  /(?:api|access|account|secret|private|app|auth|client|encryption|signing|master|licen[cs]e|subscription)[_.-]?$/i;
/** Tokens that mark a place, and grant nothing. */
const CURSOR = /(?:page|next|continuation|pagination|sync|cancel|lock|progress)[_-]?$/i;
/** What is done with a password, or is wrong with one, names a label or a route. */
const ABOUT_PASSWORD =
  /(?:reset|forgot|change|update|show|hide|toggle|invalid|wrong|incorrect|missing|weak|bad|max|min|\b(?:enter|use|has|is|no))[_-]?$/i;
/** What may stand before `pass` or `pw` for it to mean a password. */
const ABBREVIATION_OWNER = /(?:^|[_.-]|store|key|require|ssh|db|root|admin|user|smtp|mail|ftp|bind|master)$/i;

const PLACEHOLDER =
  /example|placeholder|redacted|change_?me|your[_ -]|x{6}|\*{3}|\.{3}|…|•{3}|█|^(?:\$[{(]|\{\{|#\{)|[$#]\{[\w.:-]+\}|\$\(\w+\)|\{\{ ?[\w.]+ ?\}\}|^<(?:[^<>]*>\W*|[%?].*)$|^(?:\{[\w.]*\}|%\w+%|%(?:\(\w+\))?[sv]|\[[a-z ]+\]|__\w+__)$|^string!$|^(?:my|the|some)?[_-]?(?:pass(?:word|wd|phrase)?|secret|string|true|false|null|none|undefined|required|optional|boolean|number|object|integer|varchar(?:\(\d+\))?|unknown|invalid|hidden|latest)$/i;
const SHELL_VARIABLE = /^\$(?:[A-Z_][A-Z\d_]*|[a-z_][A-Za-z_]*|env:\w+)$/;
/** An address, a version, a colour, a code, a dotted name or a list of rules, where a name such as `password` is only a key in a table. */
const REFERENCE =
  /^(?:[a-z][a-z\d+]{1,15}:\/\/|(?:urn|arn|npm|github|file|link|workspace|vault):|(?:[~^=v]|[<>]=?)?\d{1,3}\.[\dx*]{1,3}\.[\dx*]+(?:$|[-+ (])|(?:[~^]|[<>~=]=)\d+\.\d|#[\da-f]{6}$|0x[\dA-Fa-f]{1,8}$|[a-z]+(?:\.(?:[a-z]+|\d)){3,8}$|(?:required|nullable|sometimes)\|)/;
const PATH =
  /^(?:[.~]{0,2}\/|[A-Z]:\\|#\/)[\w./\\:@{}[\]?=&-]*$|^[\w./-]+\.(?:[cm]?[jt]sx?|json|html|php|py|txt|pem|svg|png)$/;
/** The digits in these names are no sign of a password. */
const TECHNICAL_TERM =
  /base(?:32|58|64)|sha-?(?:1|256|384|512)|[ahre][es]s?-?(?:128|256|512)|utf-?(?:8|16)|int(?:8|16|32|64)|x\.?509|md5|oauth2|pbkdf2|argon2|25519|\$\d(?![a-z\d])|pkcs#?\d\d?|rfc\d{4}|i18n|k8s|win32|2fa|(?<![a-z\d])(?:v\d|s3|ec2)(?![a-z\d])/gi;
/** A word of an identifier, or a number. */
const PIECE = /[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g;
const NAMES_CREDENTIAL = /pass|pwd|secret|token|key|cred|auth/i;
/** "Password" as forms and translation files spell it. */
const LABEL =
  /pass(?:word|wd|phrase|wort|ord)|pwd|kennwort|wachtwoord|^(?:senha|salasana|adgangskode|parola|contrasenya)\W?$|[^\0-\x7f]/i;
/** A path, an index, a call, a list, an option, a number, a name of several parts, or text in another script. */
const NO_PASSWORD =
  /[/,]|\[\d+\]|\((?!\w*\)\w)|=\w|^-|^0x|^[\d.-]+[a-z-]*$|^[a-z\d]+(?:[_-][a-z\d]+){2}|^[a-z]+_[a-z]+\d*$|[^!-~]/;
/** People put these words in weak passwords, and not in labels. */
const BOAST = /secret|secure|strong|super|^my/i;
/** Chinese, Japanese and Thai put no spaces between the words of a message. */
const UNSPACED_PROSE = /[\u0e00-\u0e7f\u3040-\u9fff]{3}/;
const FUNCTION_WORD =
  /(?:^| )(?:an?|the|is|are|be|at|to|of|for|in|or|and|with|not?|must|should|please|too|required|invalid|min|max|characters|password)(?![^\s.,:!?])/i;

export function isPlaceholder(value: string): boolean {
  return PLACEHOLDER.test(value) || SHELL_VARIABLE.test(value);
}

/** Whether a value speaks of a credential, as the name of a variable that holds one does. */
export function namesCredential(value: string): boolean {
  return NAMES_CREDENTIAL.test(value);
}

/** The runs of digits in a value, apart from those in terms such as `base64`. */
export function numbersIn(value: string): string[] {
  return (/\d/.test(value) && value.replace(TECHNICAL_TERM, ' ').match(/\d+/g)) || [];
}

/** Whether a value reads as generated: its digits are scattered, or its letters make no words. */
export function isRandom(value: string): boolean {
  if (value.length < 8 || !/[a-z]/i.test(value)) return false;
  if (numbersIn(value).length >= 2) return true;
  const pieceCount = value.match(PIECE)?.length ?? 0;
  const vowelCount = value.match(/[aeiouy]/gi)?.length ?? 0;
  const longestMeanPiece = vowelCount < value.length * 0.28 ? 3.6 : 2.7;
  return pieceCount >= 4 && value.length < pieceCount * longestMeanPiece;
}

/** Whether this value, under this name, is a credential. */
export function isSecret(name: string, wholeValue: string, certainty: Certainty): boolean {
  if (wholeValue.length < SHORTEST_PASSWORD_LENGTH) return false;
  const value = wholeValue.slice(0, JUDGED_LENGTH);
  return fitsName(name, value, certainty) && !isPlaceholder(value) && !isReference(value);
}

/** Whether the name is that of a password or a key, and the value looks like one. */
function fitsName(name: string, value: string, certainty: Certainty): boolean {
  const match = SECRET_NAME.exec(name);
  if (!match) return false;
  const ending = match[0].toLowerCase();
  const owner = name.slice(0, match.index);

  if (/^(?:pass(?:word|wd|phrase)|pwd)/.test(ending) || /(?:^|[_.-])psk$/i.test(name)) {
    const isDirectory = /^(?:old)?pwd$/i.test(name) && value.startsWith('/');
    const isAbout = certainty === 'literal' && ABOUT_PASSWORD.test(owner);
    return !isDirectory && isPassword(value, isAbout ? 'nearby' : certainty);
  }
  // `pass` is also a test's outcome, a step of a compiler and the end of `bypass`.
  if (ending.startsWith('p')) {
    const isOwnWord = ABBREVIATION_OWNER.test(owner) || /^[a-z]Pass/.test(name.slice(match.index - 1));
    if (!isOwnWord || (name === 'PASS' && certainty !== 'setting')) return false;
    return isPassword(value, certainty === 'setting' ? certainty : 'nearby');
  }
  if (ending.startsWith('auth')) return /^[\w+/=]+$/.test(value) && isKey(value, 'nearby');
  if (ending.startsWith('key') && !KEY_PURPOSE.test(owner)) return false;
  // People make up the secrets of their own apps as they do passwords.
  const isMadeUp = certainty === 'setting' && /SECRET(?:_KEY)?$/.test(name);
  return isMadeUp ? isPassword(value, certainty) : isKey(value, certainty) && !CURSOR.test(owner);
}

function isReference(value: string): boolean {
  return REFERENCE.test(value) || (PATH.test(value) && !(/[A-Z]/.test(value) && isRandom(value)));
}

function isPassword(value: string, certainty: Certainty): boolean {
  if (/\s/.test(value)) return certainty !== 'nearby' && isPassphrase(value, certainty);
  if (certainty === 'nearby') return isPlainlyPassword(value);
  if (certainty === 'setting') return true;
  if (numbersIn(value).length > 0) return !UNSPACED_PROSE.test(value);
  return /[\p{L}\d]/u.test(value) && (!LABEL.test(value) || BOAST.test(value));
}

/** Whether a word could be no ordinary word or name, whatever stands around it. */
function isPlainlyPassword(word: string): boolean {
  if (word.length < 8 || NO_PASSWORD.test(word) || numbersIn(word).length === 0) return false;
  return isRandom(word) || /[a-z]{3}|[A-Za-z][!@#$%&*]/.test(word);
}

/** Tells a password of several words from a message about one. */
function isPassphrase(value: string, certainty: Certainty): boolean {
  if (certainty === 'setting') return true;
  if (FUNCTION_WORD.test(value)) return false;
  return /^[a-z]+(?: [a-z]+){3,}$|[a-z] \d+\W?$/.test(value) || value.split(' ').some(isPlainlyPassword);
}

function isKey(value: string, certainty: Certainty): boolean {
  if (/\s/.test(value)) return false;
  if (certainty === 'setting' && isRandom(value)) return true;
  if (value.length < (certainty === 'nearby' ? USUAL_KEY_LENGTH : SHORTEST_KEY_LENGTH)) return false;
  const hasNumber = /[a-z]/i.test(value) && numbersIn(value).length > 0;
  if (certainty === 'nearby') return hasNumber && isRandom(value) && /^[\w.+/=-]+$/.test(value);
  if (value.length < USUAL_KEY_LENGTH) return hasNumber && isRandom(value);
  return hasNumber || isRandom(value) || /^[A-Za-z/+]{40}$/.test(value);
}
