import {
  type Alias,
  type ErrorCode,
  isAlias,
  isMap,
  isScalar,
  isSeq,
  LineCounter,
  type ParsedNode,
  parseDocument,
  type Scalar,
  type YAMLMap,
  type YAMLSeq,
} from 'yaml';
import { tooDeepAt } from '../../guards/text/strict-yaml.js';
import { isNumberLiteral } from '../../wire/amount.js';
import type { Path } from '../../wire/fields.js';
import { type Json, JsonNumber, type JsonObject } from '../../wire/json.js';
import { LIMITS } from '../../wire/limits.js';
import { childOf, type Position, type Problem } from './problem.js';

/** Values are counted with every alias written out. A few lines of nested aliases could otherwise stand for billions. */
const MOST_VALUES = 1_000_000;
const QUOTE_IT = 'text that starts with one of * & ! % @ [ { or holds ": " needs quotes';

const REWORDED: Partial<Record<ErrorCode, Pick<Problem, 'message' | 'help'>>> = {
  MULTIPLE_DOCS: { message: 'a second YAML document starts here', help: 'remove the `---` line' },
  TAB_AS_INDENT: { message: 'this line is indented with a tab', help: 'YAML indents with spaces' },
  BAD_DQ_ESCAPE: { message: 'a backslash in double quotes starts an escape', help: "use 'single quotes'" },
  TAG_RESOLVE_FAILED: { message: 'YAML reads this as a tag', help: QUOTE_IT },
  BAD_ALIAS: { message: 'YAML reads this as an anchor or alias', help: QUOTE_IT },
};

/** How one key or piece of text was written. */
export interface Spelling {
  style: Scalar['type'];
  /** As in the file, with its quotes, escapes and line breaks. */
  typed: string;
  /** As YAML reads it. */
  text: string;
}

interface Entry {
  offset: number;
  spellings: Spelling[];
}

export interface YamlFile {
  /** Numbers are exact. One that JSON would not spell so (`007`, `+49`, `0x10`) stays text, as typed. */
  value: Json;
  /** Where a key or an item is written, or else the nearest one above it. */
  locate(path: Path): Position;
  /** The spellings of the key and of the value at one step into a mapping or a list of `value`. */
  spellingsAt(parent: Json, step: string | number): Spelling[];
  /** If there are any, `value` is not to be used. */
  problems: Problem[];
}

/** YAML as exact JSON, with anchors and `<<` merges resolved and the position of everything kept. */
export function readYaml(text: string): YamlFile {
  const lines = new LineCounter();
  const source = text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
  const deepAt = tooDeepAt(source);
  // Text that nests too deeply is parsed only up to that point, which is enough to place the error.
  const document = parseDocument(source.slice(0, deepAt), {
    lineCounter: lines,
    prettyErrors: false,
    schema: 'core',
    uniqueKeys: false,
  });
  const reader = new Reader(lines, source);
  // Only the first syntax error is reported, because it causes most of the later ones.
  const [broken] = [...document.errors, ...document.warnings];
  if (deepAt !== undefined)
    reader.report(deepAt, { message: `nested more than ${LIMITS.jsonDepth} levels deep` });
  else if (broken) {
    const words = REWORDED[broken.code] ?? { message: `invalid YAML: ${broken.message}` };
    const noBreakSpace = source.indexOf('\u00a0');
    const help = `line ${lines.linePos(noBreakSpace).line} has a no-break space, which YAML does not take for a space`;
    reader.report(broken.pos[0], noBreakSpace < 0 ? words : { help, ...words });
  }
  const value = reader.problems.length > 0 ? null : reader.read(document.contents);
  return {
    value,
    locate: (path) => reader.locate(value, path),
    spellingsAt: (parent, step) => reader.entryAt(parent, step)?.spellings ?? [],
    problems: reader.problems,
  };
}

class Reader {
  readonly problems: Problem[] = [];
  private readonly entries = new Map<Json | undefined, Map<string, Entry>>();
  private readonly anchors = new Map<string, { value: Json; size: number; node: ParsedNode }>();
  private size = 0;

  constructor(
    private readonly lines: LineCounter,
    private readonly source: string,
  ) {}

  read(node: ParsedNode | null): Json {
    if (node === null) return null;
    if (isAlias(node)) return this.alias(node);
    if (isScalar(node) && node.type === 'PLAIN' && /^[\w-]+:\u00a0/.test(node.source))
      this.report(node.range[0], {
        message: 'a no-break space follows this key',
        help: 'type a plain space',
      });
    const sizeBefore = this.size++;
    const value = isMap(node) ? this.map(node) : isSeq(node) ? this.list(node) : scalarOf(node);
    if (node.anchor) this.anchors.set(node.anchor, { value, size: this.size - sizeBefore, node });
    return value;
  }

  locate(root: Json, path: Path): Position {
    let value: Json | undefined = root;
    let offset = 0;
    for (const step of path) {
      offset = this.entryAt(value, step)?.offset ?? offset;
      value = childOf(value, step);
    }
    return this.positionOf(offset);
  }

  entryAt(parent: Json | undefined, step: string | number): Entry | undefined {
    return this.entries.get(parent)?.get(String(step));
  }

  report(offset: number, words: Pick<Problem, 'message' | 'help'>): void {
    this.problems.push({ level: 'error', path: '', ...this.positionOf(offset), ...words });
  }

  private entryOf(first: ParsedNode, second: ParsedNode | null = null): Entry {
    const spellings = [first, second]
      .map((node) => (isAlias(node) ? this.anchors.get(node.source)?.node : node))
      .flatMap((node) =>
        node && isScalar(node)
          ? { style: node.type, typed: this.source.slice(node.range[0], node.range[1]), text: node.source }
          : [],
      );
    return { offset: first.range[0], spellings };
  }

  private positionOf(offset: number): Position {
    const { line, col } = this.lines.linePos(offset);
    return { line: Math.max(line, 1), column: Math.max(col, 1) };
  }

  private alias({ source, range }: Alias.Parsed): Json {
    if (this.size > MOST_VALUES) return null;
    const anchor = this.anchors.get(source);
    if (!anchor)
      this.report(range[0], { message: `no anchor \`&${source}\` ends before this alias`, help: QUOTE_IT });
    this.size += anchor?.size ?? 0;
    if (this.size > MOST_VALUES)
      this.report(range[0], { message: `aliases expand to more than ${MOST_VALUES} values` });
    return anchor?.value ?? null;
  }

  private list(node: YAMLSeq.Parsed): Json[] {
    const items = node.items.map((item) => this.read(item));
    this.entries.set(items, new Map(node.items.map((item, index) => [String(index), this.entryOf(item)])));
    return items;
  }

  private map(node: YAMLMap.Parsed): JsonObject {
    const object: JsonObject = new Map();
    const entries = new Map<string, Entry>();
    const bases: JsonObject[] = [];
    for (const pair of node.items) {
      const offset = pair.key.range[0];
      const value = this.read(pair.value);
      if (!isScalar(pair.key)) this.report(offset, { message: 'a key must be plain text', help: QUOTE_IT });
      else if (pair.key.source === '<<' && pair.key.type === 'PLAIN')
        bases.push(...this.basesOf(value, offset));
      else if (object.has(pair.key.source))
        this.report(offset, { message: `duplicate key \`${pair.key.source}\`` });
      else {
        object.set(pair.key.source, value);
        entries.set(pair.key.source, this.entryOf(pair.key, pair.value));
      }
    }
    for (const base of bases) {
      for (const [key, value] of base) {
        if (object.has(key)) continue;
        object.set(key, value);
        entries.set(key, this.entryAt(base, key) ?? this.entryOf(node));
      }
    }
    this.entries.set(object, entries);
    return object;
  }

  private basesOf(value: Json, offset: number): JsonObject[] {
    const bases = Array.isArray(value) ? value : [value];
    if (bases.every((base) => base instanceof Map)) return bases;
    this.report(offset, { message: '`<<` merges only mappings' });
    return [];
  }
}

function scalarOf({ value, source }: Scalar.Parsed): Json {
  if (value === null || typeof value === 'boolean') return value;
  return typeof value === 'number' && isNumberLiteral(source) ? new JsonNumber(source) : source;
}
