import type { ParameterExpansionPart, Redirect, SyntaxNode } from 'unbash';
import { isKnown, textOf } from './words.js';

/** Why a list of commands does not tell all that a script does. Each continues "the value ...". */
export const DOUBTS = {
  syntax: 'is not valid Bash',
  dynamic: 'runs something that cannot be read before it runs',
  assignment: 'sets a variable, which can change what a command does',
  definition: 'defines a function, which can change what a command does',
  write: 'redirects output to a file',
  input: 'redirects input from what may not be a file',
};

const NUMBER = /^\s*-?\d+$/;
const EVALUATING_TESTS = ['-v', '-eq', '-ne', '-lt', '-le', '-gt', '-ge'];
/** Programs take their settings from upper-case names and proxy variables, and zsh ties `path` to PATH. */
const LOCAL_NAME = /^(?!(?:cd|f)?path$|\w*_proxy$|npm_)[a-z_][a-z\d_]*$/;

/** The doubt that this node raises by itself, whatever is inside it. */
export function doubtAbout(node: SyntaxNode): string | undefined {
  switch (node.type) {
    case 'Script':
      return node.errors?.length ? DOUBTS.syntax : undefined;
    case 'Assignment':
    case 'FileDescriptorVariable':
    case 'Coproc':
      return DOUBTS.assignment;
    case 'For':
    case 'Select':
      return LOCAL_NAME.test(node.name.value) ? undefined : DOUBTS.assignment;
    case 'Function':
      return DOUBTS.definition;
    case 'Redirect':
      return doubtAboutRedirect(node);
    case 'ParameterExpansion':
      return doubtAboutParameter(node);
    case 'CommandExpansion':
    case 'ProcessSubstitution':
      return node.script ? undefined : DOUBTS.syntax;
    // Arithmetic evaluates the text that it is given, and `a[$(command)]` in that text runs.
    case 'ArithmeticWord':
      return unlessNumbers([node.value]);
    case 'ArithmeticCommandExpansion':
      return DOUBTS.dynamic;
    case 'TestUnary':
      return EVALUATING_TESTS.includes(node.operator) ? DOUBTS.dynamic : undefined;
    case 'TestBinary':
      return EVALUATING_TESTS.includes(node.operator)
        ? unlessNumbers([node.left.value, node.right.value])
        : undefined;
    default:
      return undefined;
  }
}

function unlessNumbers(texts: string[]): string | undefined {
  return texts.every((text) => NUMBER.test(text)) ? undefined : DOUBTS.dynamic;
}

function doubtAboutRedirect({ operator, target }: Redirect): string | undefined {
  const file = target ? textOf(target) : '';
  if (file === '/dev/null' || (operator.endsWith('&') && /^(?:\d+-?|-)$/.test(file))) return undefined;
  if (operator !== '<') return DOUBTS.write;
  return isKnown(file) && !/^\/dev\/(?:tcp|udp)\//.test(file) ? undefined : DOUBTS.input;
}

function doubtAboutParameter({ text, prefix, index, operation }: ParameterExpansionPart): string | undefined {
  if (prefix === '!' || operation?.type === 'Transform' || operation?.type === 'Unknown')
    return DOUBTS.dynamic;
  if (operation?.type === 'Default' && operation.operator.endsWith('=')) return DOUBTS.assignment;
  if (operation?.type === 'Default' && quotesAnExpansion(text)) return DOUBTS.dynamic;
  // The parser takes this for plain text inside double quotes, and Bash does not always.
  if (/[<>]\(/.test(text)) return DOUBTS.dynamic;
  const bounds = operation?.type === 'Slice' ? [operation.offset, operation.length] : [];
  return unlessNumbers([index, ...bounds].flatMap((word) => (word && word.text !== '@' ? word.text : [])));
}

/** In a heredoc or in double quotes, single quotes around a default value do not keep it from expanding. */
function quotesAnExpansion(text: string): boolean {
  const quoteAt = text.indexOf("'");
  return quoteAt >= 0 && /[$`\\]/.test(text.slice(quoteAt));
}
