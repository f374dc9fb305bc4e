/** Changes a YAML text by splicing, so that every byte that is not part of an edit stays as it was. */
import {
  isAlias,
  isCollection,
  isMap,
  isScalar,
  isSeq,
  type Node,
  parseDocument,
  type YAMLMap,
  type YAMLSeq,
} from 'yaml';
import { type Json, JsonNumber } from '../../wire/json.js';
import { visible } from '../../wire/visible.js';

type Path = (string | number)[];

/** `set` replaces a scalar or adds a key. `append` adds an item to a list. */
export type Edit = { path: Path; set: Json } | { path: Path; append: Json };

/** Gives nothing when a place is missing. An edit through an alias lands at its anchor. */
export function applyEdits(text: string, edits: Edit[]): string | undefined {
  return edits.reduce<string | undefined>((edited, edit) => edited && applyEdit(edited, edit), text);
}

function applyEdit(text: string, edit: Edit): string | undefined {
  const document = parseDocument(text);
  let node: unknown = document.contents;
  for (const [depth, key] of edit.path.entries()) {
    if (!isCollection(node) || (isMap(node) && node.has('<<'))) return undefined;
    if (isMap(node) && 'set' in edit && !node.has(key)) {
      const nested = edit.path
        .slice(depth + 1)
        .reduceRight<Json>((inner, name) => new Map([[String(name), inner]]), edit.set);
      return addEntry(text, node, String(key), nested);
    }
    node = node.get(key, true);
    if (isAlias(node)) node = node.resolve(document);
  }
  if ('append' in edit) return isSeq(node) ? addItem(text, node, edit.append) : undefined;
  return isScalar(node) ? splice(text, startOf(node), endOf(node), inline(edit.set)) : undefined;
}

function addItem(text: string, list: YAMLSeq, item: Json): string {
  return list.flow ? addInFlow(text, list, inline(item)) : addLines(text, list, [`- ${inline(item)}`]);
}

function addEntry(text: string, map: YAMLMap, key: string, value: Json): string {
  if (map.flow) return addInFlow(text, map, entry(key, value));
  const isTable = value instanceof Map && [...value.values()].every((inner) => inner instanceof Map);
  const lines = isTable
    ? [`${keyOf(key)}:`, ...[...value].map((pair) => `  ${entry(...pair)}`)]
    : [entry(key, value)];
  return addLines(text, map, lines);
}

function addInFlow(text: string, collection: YAMLMap | YAMLSeq, addition: string): string {
  const last = lastIn(collection);
  const at = last ? endOf(last) : startOf(collection) + 1;
  return splice(text, at, at, last ? `, ${addition}` : addition);
}

/** Adds lines below the collection's last line, and so after any comment on that line. */
function addLines(text: string, collection: YAMLMap | YAMLSeq, lines: string[]): string {
  const start = startOf(collection);
  const lead =
    (text.includes('\r\n') ? '\r\n' : '\n') + ' '.repeat(start - text.lastIndexOf('\n', start) - 1);
  let last: Node = collection;
  while (isCollection(last) && !last.flow) last = lastIn(last) as Node;
  const end = text.slice(0, endOf(last)).trimEnd().length;
  const at = end + text.slice(end).search(/\r?\n|$/);
  return splice(text, at, at, lines.map((line) => lead + line).join(''));
}

function lastIn(collection: YAMLMap | YAMLSeq): Node | undefined {
  const pair = isMap(collection) ? collection.items.at(-1) : undefined;
  return (pair ? (pair.value ?? pair.key) : collection.items.at(-1)) as Node | undefined;
}

function startOf({ range }: Node): number {
  return range?.[0] ?? 0;
}

function endOf({ range }: Node): number {
  return range?.[1] ?? 0;
}

function splice(text: string, start: number, end: number, insertion: string): string {
  return text.slice(0, start) + insertion + text.slice(end);
}

/** Text is always quoted and escaped: it came from an agent. */
function inline(value: Json): string {
  if (value instanceof JsonNumber) return value.literal;
  if (Array.isArray(value)) return `[${value.map(inline).join(', ')}]`;
  if (value instanceof Map) return `{${[...value].map((pair) => entry(...pair)).join(', ')}}`;
  return visible(JSON.stringify(value));
}

function entry(key: string, value: Json): string {
  return `${keyOf(key)}: ${inline(value)}`;
}

function keyOf(key: string): string {
  return /^(?!(?:true|false|null)$)[a-z_]\w*$/i.test(key) ? key : inline(key);
}
