/** A short number in prose is mostly a count, a day or an hour. It is an id only where the text calls it one. */

export const SHORT_NUMBER = /^\d{1,4}$/;
/** `file 13`, `id=13`, `#13`, `files 1, 2 and 3`. */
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
