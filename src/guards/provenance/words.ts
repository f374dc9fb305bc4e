/** Cuts prose into whole words and phrases. An address or a number is never cut. */

/** An IBAN or another number in groups, which is one word. */
const GROUPED = String.raw`(?:[a-z]{2}\d\d(?: [A-Za-z\d]{4}){1,7} (?=[a-z]{0,3}\d)[a-z\d]{1,4}|(?=[A-Z]{0,3}\d)[A-Z\d]{3,4}(?: [A-Z\d]{3,4}){0,7} (?=[A-Z]{0,3}\d)[A-Z\d]{1,4})(?![\w@]|[.,/-]\w)`;
const WORD = new RegExp(String.raw`[^\s\w]{0,3}${GROUPED.replaceAll(' ', '[ \u00a0\u202f]')}\S*|\S+`, 'g');
const OPENING = new Set('"\'`“‘«([{<*#@');
const CLOSING = new Set('"\'`”’»)]}>*.,;:!?。');
const POSSESSIVES = ["'s", '’s'];
const QUOTED = /(?<!\S)(?:"([^"\n]{1,256})"|'([^'\n]{1,256})'|“([^”\n]{1,256})”|`([^`\n]{1,256})`)(?!\w)/g;
/** These split `id=13`, `to:ann@acme.test` and a list without spaces. */
const LABEL = /^[A-Za-z_]+[:=](?!\/)/;
const LIST_SEPARATOR = /(?<!\d)[,;]|[,;](?!\d)/;
const MOST_MARKS = 4;
const LONGEST_WORD = 2048;
const LONGEST_PHRASE_WORDS = 8;

/** Each word, with and without the punctuation around it. */
export function* wordsIn(text: string): Iterable<string> {
  for (const word of new Set(text.match(WORD))) {
    if (word.length > LONGEST_WORD) continue;
    yield* trimmingsOf(word);
    if (word.includes('/')) continue;
    const parts = word.replace(LABEL, '').split(LIST_SEPARATOR);
    if (parts[0] !== word) for (const part of parts) yield* trimmingsOf(part);
  }
}

/** The whole text, whatever stands in quotes, and each short run of words. */
export function* phrasesIn(text: string): Iterable<string> {
  yield text;
  for (const [, ...inner] of text.matchAll(QUOTED)) yield inner.join('');
  for (const [line] of text.matchAll(/.+/g)) {
    let starts: number[] = [];
    for (const { 0: word, index } of line.matchAll(WORD)) {
      if (word.length > LONGEST_WORD) starts = [];
      for (const start of starts) yield* trimmingsOf(line.slice(start, index + word.length));
      if (word.length <= LONGEST_WORD) starts = [...starts, index].slice(1 - LONGEST_PHRASE_WORDS);
    }
  }
}

function trimmingsOf(text: string): string[] {
  const [starts, ends] = [[0], [text.length]];
  for (let start = 0; start < MOST_MARKS && OPENING.has(text.charAt(start)); ) starts.push(++start);
  for (let end = text.length; ends.length <= MOST_MARKS; ends.push(end)) {
    if (CLOSING.has(text.charAt(end - 1))) end -= 1;
    else if (POSSESSIVES.some((ending) => text.endsWith(ending, end))) end -= 2;
    else break;
  }
  return starts.flatMap((start) => ends.filter((end) => end > start).map((end) => text.slice(start, end)));
}

/** A short number in prose is mostly a count, a day or an hour. It is an id only where the text calls it one. */
export const SHORT_NUMBER = /^\d{1,4}$/;
/** Matches `file 13`, `id=13`, `#13`, `files 1, 2 and 3`. */
const LABELLED =
  /(#|(?<!\p{L})\p{L}{1,32})[ :=.("'`]{0,4}(\d{1,4}(?:(?:,? (?:and|or) |, )\d{1,4}){0,64})(?![\w@]|[.,:/-]\w)/gu;
const ANY_KIND = ['#', 'id', 'number', 'nr'];

/** The short numbers that follow the name of this kind, or a label that fits every kind. */
export function shortIdsIn(text: string, kind: string): string[] {
  const labels = new Set([...ANY_KIND, ...kind.split(/[_-]/)].flatMap((label) => [label, `${label}s`]));
  return [...text.matchAll(LABELLED)].flatMap(([, label = '', numbers = '']) =>
    labels.has(label.toLowerCase()) ? numbers.split(/\D+/) : [],
  );
}
