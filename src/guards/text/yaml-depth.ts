import { Lexer, Parser } from 'yaml';
import { LIMITS } from '../../wire/limits.js';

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
