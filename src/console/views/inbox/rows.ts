/** Lays arguments out as flat rows, lazily, so that a huge value costs only what is shown of it. */

import { diffArrays } from 'diff';
import type { Json, JsonObject } from '../../../wire/json.js';
import { formatCount } from '../../../wire/words.js';

/** A key, a place in a list, or the two keys of a replacement. */
export type Label = string | number | readonly [string, string];
export type Member = { label: Label; value: Json } | { label: Label; replacement: Replacement };
export type Row = { depth: number } & (
  | { label: Label; value: Json }
  | { label: Label; summary: string }
  | { line: DiffLine }
);

const SHORT_LENGTH = 200;

/** Puts short values first. Keys arrive sorted, which would put a long `body` above the `to` that matters. */
export function shortFirst(args: Json): Member[] {
  if (!(args instanceof Map)) return [];
  const rankOf = (member: Member): number => {
    if ('replacement' in member) return 1;
    const { value } = member;
    if (value instanceof Map || Array.isArray(value)) return 1;
    return typeof value === 'string' && (value.length > SHORT_LENGTH || value.includes('\n')) ? 2 : 0;
  };
  return [...membersOf(args)].sort((left, right) => rankOf(left) - rankOf(right));
}

/** An object's members in order, with the two sides of a replacement as one. */
function* membersOf(object: JsonObject): Generator<Member> {
  const replacement = replacementIn(object);
  for (const [label, value] of object) {
    if (label === replacement?.keys[0]) yield { label: replacement.keys, replacement };
    else if (label !== replacement?.keys[1]) yield { label, value };
  }
}

export function* rowsOf(member: Member, depth = 0): Generator<Row> {
  const { label } = member;
  if ('replacement' in member) {
    yield* diffRows(label, diffOf(member.replacement.before, member.replacement.after), depth);
    return;
  }
  const { value } = member;
  if (typeof value === 'string' && isPatch(value)) {
    yield* diffRows(label, patchLines(value), depth);
  } else if (value instanceof Map && value.size > 0) {
    yield { depth, label, summary: formatCount(value.size, 'field') };
    for (const inner of membersOf(value)) yield* rowsOf(inner, depth + 1);
  } else if (Array.isArray(value) && value.length > 0) {
    yield { depth, label, summary: formatCount(value.length, 'item') };
    for (const [index, item] of value.entries()) yield* rowsOf({ label: index, value: item }, depth + 1);
  } else {
    yield { depth, label, value };
  }
}

export function firstOf<Item>(items: Iterable<Item>, count: number): { shown: Item[]; hasMore: boolean } {
  const shown: Item[] = [];
  for (const item of items) {
    if (shown.length === count) return { shown, hasMore: true };
    shown.push(item);
  }
  return { shown, hasMore: false };
}

function* diffRows(label: Label, lines: DiffLine[], depth: number): Generator<Row> {
  const count = (kind: DiffLine['kind']): number => lines.filter((line) => line.kind === kind).length;
  yield {
    depth,
    label,
    summary: `${formatCount(count('added'), 'line')} added, ${count('removed')} removed`,
  };
  for (const line of lines) yield { depth, line };
}

export interface DiffLine {
  kind: 'added' | 'removed' | 'kept' | 'heading';
  text: string;
}

export interface Replacement {
  keys: readonly [string, string];
  before: string;
  after: string;
}

const KEY_PAIRS = [
  ['old_string', 'new_string'],
  ['old_str', 'new_str'],
  ['oldString', 'newString'],
  ['old_text', 'new_text'],
  ['oldText', 'newText'],
] as const;

/** A diff costs lines times changes. Past either bound, the whole text is shown as replaced. */
const MOST_ALIGNED_LINES = 5000;
const MOST_CHANGES = 200;

const PATCH_START = /^(?:diff --git |\*\*\* Begin Patch|--- .*\r?\n\+\+\+ |@@ -\d)/;
const PATCH_HEADING = /^(?:diff --git |index |@@|\*\*\* )/;

export function replacementIn(object: JsonObject): Replacement | undefined {
  for (const keys of KEY_PAIRS) {
    const [before, after] = keys.map((key) => object.get(key));
    if (typeof before === 'string' && typeof after === 'string') return { keys, before, after };
  }
  return undefined;
}

export function diffOf(before: string, after: string): DiffLine[] {
  const [old, fresh] = [linesOf(before), linesOf(after)];
  const changes =
    old.length + fresh.length <= MOST_ALIGNED_LINES
      ? diffArrays(old, fresh, { maxEditLength: MOST_CHANGES })
      : undefined;
  if (!changes) return [...marked(old, 'removed'), ...marked(fresh, 'added')];
  return changes.flatMap(({ value, added, removed }) =>
    marked(value, added ? 'added' : removed ? 'removed' : 'kept'),
  );
}

export function isPatch(text: string): boolean {
  return PATCH_START.test(text);
}

/** Every line is kept, whether or not the patch is well formed. */
export function patchLines(patch: string): DiffLine[] {
  const lines = linesOf(patch);
  return lines.map((line, index) => {
    const namesFile =
      (line.startsWith('--- ') && lines[index + 1]?.startsWith('+++ ')) ||
      (line.startsWith('+++ ') && lines[index - 1]?.startsWith('--- '));
    if (namesFile || PATCH_HEADING.test(line)) return { kind: 'heading', text: line };
    if (line.startsWith('+')) return { kind: 'added', text: line.slice(1) };
    if (line.startsWith('-')) return { kind: 'removed', text: line.slice(1) };
    return { kind: 'kept', text: line.replace(/^ /, '') };
  });
}

function linesOf(text: string): string[] {
  return text === '' ? [] : text.split('\n');
}

function marked(lines: string[], kind: DiffLine['kind']): DiffLine[] {
  return lines.map((text) => ({ kind, text }));
}
