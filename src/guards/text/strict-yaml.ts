/** Reads YAML only where every reader would agree on which text belongs to which field. */
import {
  isAlias,
  isMap,
  isScalar,
  isSeq,
  Lexer,
  type ParsedNode,
  Parser,
  parseDocument,
  type Scalar,
} from 'yaml';
import type { Json, JsonObject } from '../../wire/json.js';
import { LIMITS } from '../../wire/limits.js';

const LONGEST_YAML = 256 * 1024;
/** With aliases expanded. */
const MOST_NODES = 200_000;
/** What PyYAML names an object that occurs twice. */
const GENERATED_ANCHOR = /^id\d{3,}$/;
const HARMLESS_TAG = /^tag:yaml\.org,2002:(?:str|int|float|bool|null|timestamp|map|seq)$/;
/** These end a line in YAML 1.1 and not in 1.2. */
const DISPUTED_BREAK = /[\r\u0085\u2028\u2029]/;

/** Every scalar is the string that was written, so `no` and `010` stay as they are. */
export function parseStrictYaml(text: string): Json | undefined {
  if (text.length > LONGEST_YAML) return undefined;
  try {
    demand(tooDeepAt(text) === undefined);
    // The library's own check of keys takes quadratic time.
    const document = parseDocument(text, { schema: 'failsafe', uniqueKeys: false, prettyErrors: false });
    return document.errors.length === 0 ? jsonOf(document.contents) : undefined;
  } catch {
    return undefined;
  }
}

function jsonOf(root: ParsedNode | null): Json {
  const anchors = new Map<string, { json: Json; size: number }>();
  let nodes = 0;

  function read(node: ParsedNode | null, depth: number, isInFlow: boolean): Json {
    demand(node !== null && depth <= LIMITS.jsonDepth);
    if (isAlias(node)) {
      const target = anchors.get(node.source);
      demand(target !== undefined);
      nodes += target.size;
      demand(nodes <= MOST_NODES);
      return target.json;
    }
    demand(node.tag === undefined || HARMLESS_TAG.test(node.tag));
    const before = nodes++;
    const json = isScalar(node) ? textOf(node, isInFlow) : collectionOf(node, depth + 1);
    if (node.anchor) {
      demand(GENERATED_ANCHOR.test(node.anchor) && !anchors.has(node.anchor));
      anchors.set(node.anchor, { json, size: nodes - before });
    }
    return json;
  }

  function collectionOf(node: ParsedNode, depth: number): Json {
    if (isSeq<ParsedNode>(node)) return node.items.map((item) => read(item, depth, Boolean(node.flow)));
    demand(isMap<ParsedNode, ParsedNode | null>(node));
    const members: JsonObject = new Map();
    for (const { key, value } of node.items) {
      const name = read(key, depth, Boolean(node.flow));
      demand(typeof name === 'string' && name !== '<<' && !members.has(name));
      members.set(name, read(value, depth, Boolean(node.flow)));
    }
    return members;
  }

  return read(root, 0, false);
}

/** Flow style may be a Python repr, in which a backslash escapes and `Note(text='a, id: 7')` is one value. */
function textOf({ type, source }: Scalar.Parsed, isInFlow: boolean): string | null {
  if (type === 'PLAIN') demand(!DISPUTED_BREAK.test(source) && !(isInFlow && /['"]/.test(source)));
  if (type !== 'QUOTE_SINGLE' || !isInFlow) return source;
  demand(!/\\(?:'|$)/.test(source));
  return source.includes('\\') ? null : source;
}

function demand(isClean: boolean): asserts isClean {
  if (!isClean) throw new Error('the YAML can be read in more than one way');
}

/** The parser's stack also holds the document and the scalar that it is reading. */
const TALLEST_STACK = LIMITS.jsonDepth + 2;

/**
 * The offset at which YAML nests too deeply, if it does. Ask before building a document: the library
 * builds by recursion, and V8 ends the process if it has to compile a regex when the stack is full.
 */
export function tooDeepAt(yaml: string): number | undefined {
  const parser = new Parser();
  for (const lexeme of new Lexer().lex(yaml)) {
    Array.from(parser.next(lexeme));
    if (parser.stack.length > TALLEST_STACK) return parser.offset;
  }
  return undefined;
}
