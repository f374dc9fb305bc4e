/** Finds what approved values have in common. Each function gives only what at least `minimum` calls share. */
import { posix } from 'node:path';
import type Big from 'big.js';
import { readCommands } from '../../guards/shell/read-commands.js';
import { mailboxesOf } from '../../guards/text/mailboxes.js';
import { isUnder } from '../../guards/text/paths.js';
import { stringFormOf } from '../../policy/constraints/matching.js';
import { pathsOf } from '../../policy/constraints/path.js';
import { amountOf } from '../../wire/amount.js';
import { type Json, JsonNumber } from '../../wire/json.js';
import { visible } from '../../wire/visible.js';
import { isNarrowCommand, isNarrowDomain, isNarrowFolder } from './catch-alls.js';

/** What one call had for one argument. */
export interface Sample {
  values: Json[];
  cwd?: string;
}

const LONGEST_VALUE = 200;
const MAYBE_SUBCOMMAND = /^[a-z][a-z-]*$/;
const PLAIN_WORD = /^[\w@%+=:./-]+$/;

export function largestIn({ values }: Sample): Big | undefined {
  return values.flatMap((value) => amountOf(value) ?? []).sort((left, right) => right.cmp(left))[0];
}

/** Gives the highest approved amount below all `limits`. An amount past twice the median is ignored as an exception. */
export function usualCeiling(samples: Sample[], limits: Big[]): Big | undefined {
  const amounts = samples
    .flatMap((sample) => largestIn(sample) ?? [])
    .filter((amount) => limits.every((limit) => amount.lt(limit)))
    .sort((left, right) => left.cmp(right));
  const median = amounts[Math.floor((amounts.length - 1) / 2)];
  return median && amounts.findLast((amount) => amount.lte(median.plus(median.abs())));
}

export function usualValues(samples: Sample[], minimum: number): Json[] {
  const scalars = ({ values }: Sample): Json[] =>
    values.filter(
      (value) => value instanceof JsonNumber || typeof value === 'boolean' || typeof value === 'string',
    );
  const byText = new Map(samples.flatMap(scalars).map((value) => [stringFormOf(value), value]));
  return frequent(samples, minimum, (sample) => scalars(sample).map(stringFormOf)).map(
    (text) => byText.get(text) ?? text,
  );
}

/** Mail to one person, however often approved, says nothing about the rest of their domain. */
export function usualDomains(samples: Sample[], minimum: number): string[] {
  const calls = samples.map(({ values }) =>
    values.map(mailboxesOf).flatMap((read) => ('flaw' in read ? [] : read.mailboxes)),
  );
  const mailboxes = calls.flat();
  const peopleAt = (wanted: string): number =>
    new Set(mailboxes.filter(({ domain }) => domain === wanted).map(({ local }) => local.toLowerCase())).size;
  return frequent(calls, minimum, (call) => call.map(({ domain }) => domain)).filter(
    (domain) => isNarrowDomain(domain) && peopleAt(domain) > 1,
  );
}

/** Gives the deepest folders that hold enough of the paths outside `roots`. None holds any of `guarded`. */
export function usualFolders(
  samples: Sample[],
  minimum: number,
  roots: string[],
  guarded: string[],
): string[] {
  const calls = samples.map(({ values, cwd }) =>
    values
      .flatMap((value) => pathsOf(value, cwd))
      .flatMap((resolved) => ('path' in resolved ? [resolved.path] : [])),
  );
  const chosen: string[] = [];
  for (;;) {
    const isOutside = (path: string): boolean => ![...roots, ...chosen].some((root) => isUnder(path, root));
    const [deepest] = frequent(calls, minimum, (paths) => paths.filter(isOutside).flatMap(selfAndFoldersOf))
      .filter((folder) => isNarrowFolder(folder) && !guarded.some((path) => isUnder(path, folder)))
      .sort((left, right) => right.length - left.length);
    if (deepest === undefined) return chosen;
    chosen.push(deepest);
  }
}

/** Gives, for each program and its next word, all the leading words that the approved commands share. */
export function usualPrefixes(samples: Sample[], minimum: number): string[] {
  return prefixesOf(
    samples.flatMap(({ values }) => values.flatMap(commandsIn)),
    2,
    minimum,
  );
}

/** Lengthens a prefix until it is narrow: `npm run` and `gh pr` say too little, but `npm run lint` is enough. */
function prefixesOf(commands: string[][], length: number, minimum: number): string[] {
  const headOf = (words: string[]): string => words.slice(0, length).join(' ');
  const longEnough = commands.filter((words) => words.length >= length);
  return frequent(longEnough, minimum, (words) => [headOf(words)]).flatMap((head) => {
    const group = longEnough.filter((words) => headOf(words) === head);
    const shared = group.reduce((common, words) => leading(common, (word, index) => word === words[index]));
    const isWhole =
      group.filter((words) => words.length === shared.length).length >= minimum ||
      !group.some((words) => MAYBE_SUBCOMMAND.test(words[shared.length] ?? ''));
    return isWhole && isNarrowCommand(shared)
      ? [shared.join(' ')]
      : prefixesOf(group, shared.length + 1, minimum);
  });
}

function commandsIn(value: Json): string[][] {
  const isWords = Array.isArray(value) && value.every((word) => typeof word === 'string');
  if (typeof value !== 'string' && !isWords) return [];
  const reading = readCommands(value as string | string[]);
  if ('flaw' in reading || reading.doubt) return [];
  return reading.commands.map((words) => leading(words, (word) => PLAIN_WORD.test(word)));
}

function leading(words: string[], holds: (word: string, index: number) => boolean): string[] {
  const end = words.findIndex((word, index) => !holds(word, index));
  return end < 0 ? words : words.slice(0, end);
}

function selfAndFoldersOf(path: string): string[] {
  return path === '/' ? [] : [path, ...selfAndFoldersOf(posix.dirname(path))];
}

/** Gives the texts that at least `minimum` items have, except those too long or too odd to review in a diff. */
function frequent<Item>(items: Item[], minimum: number, textsOf: (item: Item) => string[]): string[] {
  const counts = new Map<string, number>();
  for (const item of items)
    for (const text of new Set(textsOf(item))) counts.set(text, (counts.get(text) ?? 0) + 1);
  return [...counts]
    .filter(
      ([text, count]) =>
        count >= minimum && text !== '' && text.length <= LONGEST_VALUE && visible(text) === text,
    )
    .map(([text]) => text);
}
