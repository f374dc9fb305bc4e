/** Finds what a chat client, a mail reader or a person would follow as a link. */

import { domainOf } from '../text/mailboxes.js';
import { decodedViews } from '../text/views.js';

/** A scheme, a link target without one, or a word that may be a host. */
const START =
  /(?<scheme>(?:https?|ftp|wss?):(?=[^\s*])|[a-z][a-z\d+]{1,15}:\/\/|(?:mailto|javascript):(?=\S)|data:\w+\/)|(?<target>(?<=(?:\]\(|\]:|(?:href|src|action)=)[ "'<]{0,3})[/\\]{2})|[\p{L}\p{N}](?:[\p{L}\p{N}\p{M}-]|\.(?!https?:)(?=[\p{L}\p{N}]))*?(?=https?:|[^\p{L}\p{N}\p{M}.-]|\.(?![\p{L}\p{N}])|\.https?:|$)/giu;
/** A quote ends a link, but not when more of a host follows it. */
const REST = /(?:\/\/\[[\da-f:.]+\])?(?:[^\s<>"'`[\]|]|["'`|](?=[@.][\p{L}\p{N}])|'(?=\w))*/iuy;
const HOST = /\.(?:\p{L}{2,24}|xn--[a-z\d-]+)$|^\d{1,3}(?:\.\d{1,3}){3}$/iu;
const PATH = /^\.?(?::\d{1,5})?(?:\/|[?#][\p{L}\p{N}])|^:\d{2,5}\b/u;
const IN_MAILBOX = /^[\w.+-]*@/;
/** A name alone is a link only under an ending that is seldom a file's or a word of a run-on sentence. */
const COMMON_ENDING =
  /\.(?:com|net|org|edu|gov|info|biz|io|co|ai|app|dev|xyz|top|site|online|shop|club|link|click|cloud|tech|me|tv|ly|gg|cc|tk|ru|cn|uk|de|fr|nl|eu|ch|jp|br|au|ca|us|test|example|onion)$/i;
/** No top-level domain has one of these names. */
const FILE_ENDING = /\.(?:[jt]sx?|json|txt|pdf|docx?|xlsx?|pptx?|csv|html?|ya?ml|png|jpe?g)$/i;

const INVISIBLE = /[\p{Cf}\p{Default_Ignorable_Code_Point}]|[^\P{Cc}\t\r\n]/gu;
const DEFANGED_DOT = / ?[[({] ?(?:\.|dot) ?[\])}] ?|\\\.|(?<=[a-z\d])[。．｡](?=[a-z\d])/gi;
const SPOKEN_DOT = /(?<=\bwww) dot |(?<=\w) dot (?=(?:com|net|org|io)\b)/gi;
const BRACKETED = /\[(:\/\/|[:/])\]/g;

const RUN_ON = /^(.+\.[a-z]+)(\.\p{Lu}\p{Ll}*)(?:['’]\p{Ll}+)?[.,;:!?]*$/u;
const LONGEST_RUN_ON = 512;

/** The hosts and addresses after which a sentence starts with no space, as in `site.com.They`. */
export function runOnNamesIn(text: string): string[] {
  return text.split(/\s+/).flatMap((word) => {
    const [, name = '', next = ''] = (word.length <= LONGEST_RUN_ON && RUN_ON.exec(word)) || [];
    return COMMON_ENDING.test(name) && !COMMON_ENDING.test(next) ? [name] : [];
  });
}

/** The links as they are written, and the text that is left without them. */
export function plainLinksIn(text: string): { links: string[]; remainder: string } {
  const links: string[] = [];
  let [remainder, taken] = ['', 0];
  START.lastIndex = 0;
  for (let start = START.exec(text); start; start = START.exec(text)) {
    const { 0: word, index, groups } = start;
    const end = index + word.length;
    const isMarked = groups?.scheme ?? groups?.target;
    if (!isMarked && !isHost(word, text.charAt(index - 1), text.slice(end, end + 65))) continue;
    REST.lastIndex = end;
    REST.test(text);
    links.push(withoutClosingPunctuation(text.slice(index, REST.lastIndex)));
    remainder += `${text.slice(taken, index)} `;
    START.lastIndex = taken = REST.lastIndex;
  }
  return { links, remainder: remainder + text.slice(taken) };
}

/** Finds disguised links too. It gives nothing if the text is encoded too deeply to tell. */
export function linksIn(text: string): string[] | undefined {
  // Plain links are taken out first, or the escapes in an honest one would decode to a second link.
  const { links, remainder } = plainLinksIn(refanged(text));
  const { views, isInconclusive } = decodedViews(remainder);
  const bare = decodedViews(remainder.replace(INVISIBLE, ''));
  if (isInconclusive || bare.isInconclusive) return undefined;
  const disguised = [...new Set([...views, ...bare.views])].flatMap(
    (view) => plainLinksIn(refanged(normalized(view.replace(INVISIBLE, '')))).links,
  );
  return [...new Set([...links, ...disguised])];
}

function isHost(word: string, before: string, after: string): boolean {
  if (!word.includes('.')) return false;
  if (PATH.test(after) && HOST.test(word)) return !FILE_ENDING.test(word);
  if (before === '@' || IN_MAILBOX.test(after)) return false;
  return /(?:^|[.-])www\./i.test(word) || COMMON_ENDING.test(word);
}

/** In pieces, because normalising a long run of combining marks takes quadratic time. */
function normalized(text: string): string {
  return text.replace(/.{1,256}/gsu, (piece) => piece.normalize('NFKC'));
}

function refanged(text: string): string {
  return text
    .replace(DEFANGED_DOT, '.')
    .replace(SPOKEN_DOT, '.')
    .replace(BRACKETED, '$1')
    .replace(/\bhxxp(?=s?:)/gi, 'http');
}

interface WebAddress {
  /** The host includes its port, unless that is the default. */
  host: string;
  /** Path, query and fragment as written: a respelled path can carry data to the server. */
  rest: string;
}

const PARTS = /^(?:(https?):\/\/|\/\/)?([^/?#:]+|\[[\da-f:.]+\])(?::(\d{1,5}))?([/?#][^\s\\]*)?$/i;
const IP_ADDRESS = /^(?:\d{1,3}(?:\.\d{1,3}){3}|\[.*\])$/;
const CLOSING = new Set(`.,;:!?)'"*’”…。`);

function withoutClosingPunctuation(text: string): string {
  let end = text.length;
  while (CLOSING.has(text.charAt(end - 1))) end -= 1;
  return text.slice(0, end);
}

/** Gives nothing for a URL with a user name, a backslash, another scheme or anything else on which URL parsers may differ. */
export function webAddressOf(text: string): WebAddress | undefined {
  const [, scheme = '', name = '', port, rest = ''] =
    PARTS.exec(withoutClosingPunctuation(text.trim())) ?? [];
  const host = IP_ADDRESS.test(name) ? name.toLowerCase() : domainOf(name);
  if (!host) return undefined;
  const isDefault = port === undefined || port === (scheme.toLowerCase() === 'https' ? '443' : '80');
  return { host: isDefault ? host : `${host}:${port}`, rest: rest.replace(/^([^?#]*)\/(?=[?#]|$)/, '$1') };
}

/** Text that is not a plain web address equals only itself. */
export function canonicalUrl(text: string): string {
  const address = webAddressOf(text);
  return address ? address.host + address.rest : `as written ${text}`;
}
