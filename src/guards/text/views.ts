import { decodeHTMLAttribute } from 'entities/decode';
import { encodedRunReplacer } from './encoded-runs.js';

interface Views {
  /** The raw text, and then the text after each round of decoding. */
  views: string[];
  /** More layers of encoding remain than were taken off. */
  isInconclusive: boolean;
}

const MOST_ROUNDS = 5;
const replaceEncodedRuns = encodedRunReplacer(10);
/** Whole UTF-8 sequences only, so that `100%ab` stays as it is. */
const PERCENT = /(?:%[0-7][\da-f]|%[c-f][\da-f](?:%[89ab][\da-f]){1,3}){1,256}/gi;
const BACKSLASH = /\\{1,8}(?:u([\da-f]{4})|x([\da-f]{2})|u\{([\da-f]{1,5})\})/gi;

/** The text as it reads once percent, entity, backslash, base64 and hex encodings are taken off, in place. */
export function decodedViews(text: string): Views {
  const views = [text];
  for (let view = text; ; ) {
    const next = decodeOnce(view);
    if (next === view) return { views, isInconclusive: false };
    if (views.length > MOST_ROUNDS) return { views, isInconclusive: true };
    views.push(next);
    view = next;
  }
}

/** Escapes come off first, because they may interrupt a run of base64. */
function decodeOnce(text: string): string {
  const unescaped = decodeHTMLAttribute(text.replace(PERCENT, percentDecoded)).replace(BACKSLASH, escaped);
  return unescaped === text ? replaceEncodedRuns(text, (decoded) => decoded) : unescaped;
}

function percentDecoded(escapes: string): string {
  if (escapes.length === 3) return String.fromCharCode(Number.parseInt(escapes.slice(1), 16));
  return Buffer.from(escapes.replaceAll('%', ''), 'hex').toString();
}

function escaped(_escape: string, unit?: string, byte?: string, point?: string): string {
  return String.fromCodePoint(Number.parseInt(unit ?? byte ?? point ?? '', 16));
}
