import type { Path } from '../../wire/fields.js';
import type { Json } from '../../wire/json.js';
import { visible } from '../../wire/visible.js';

export interface Position {
  line: number;
  column: number;
}

/** Something wrong with a file that a user wrote. It may quote a key, but never what could be a secret. */
export interface Problem extends Position {
  level: 'error' | 'warning';
  /** Such as `tool_gate.tools[0].risk`. Empty when the file as a whole is meant. */
  path: string;
  message: string;
  help?: string;
}

export function isError({ level }: Problem): boolean {
  return level === 'error';
}

export function inFileOrder(left: Position, right: Position): number {
  return left.line - right.line || left.column - right.column;
}

export function formatPath(path: Path): string {
  return path
    .map((step, index) => (typeof step === 'number' ? `[${step}]` : index ? `.${step}` : step))
    .join('');
}

/** `file:line:column message`, with any help on a line of its own. */
export function formatProblem(file: string, { line, column, message, help }: Problem): string {
  const headline = visible(`${file}:${line}:${column} ${message}`);
  return help ? `${headline}\n  ${visible(help)}` : headline;
}

/** A place in its writer's words: "`args.amount` in tool `refund`" for an entry of `tools` with a name. */
export function describePlace(root: Json, path: Path): string {
  let value: Json | undefined = root;
  let owner = '';
  let rest = path;
  for (const [index, step] of path.entries()) {
    value = childOf(value, step);
    const name = childOf(value, 'name') ?? childOf(value, 'match');
    if (typeof step !== 'number' || typeof name !== 'string' || !name.trim()) continue;
    owner = `${String(path[index - 1] ?? 'item').replace(/s$/, '')} \`${name}\``;
    rest = path.slice(index + 1);
  }
  return [rest.length > 0 && `\`${formatPath(rest)}\``, owner].filter(Boolean).join(' in ') || 'the file';
}

export function childOf(value: Json | undefined, step: string | number): Json | undefined {
  if (value instanceof Map) return value.get(String(step));
  return Array.isArray(value) ? value[Number(step)] : undefined;
}

/** Help for a word that is not among the known ones: the nearest of them, or else all of them. */
export function suggest(typed: string, known: readonly string[]): string {
  if (known.some((word) => typed.startsWith(`${word}:`))) return 'put a space after the colon';
  const wanted = typed.toLowerCase();
  const mostEdits = Math.max(1, Math.floor(wanted.length / 3));
  const [nearest] = known
    .filter((word) => Math.abs(word.length - wanted.length) <= mostEdits)
    .map((word) => ({ word, edits: editDistance(wanted, word.toLowerCase()) }))
    .filter(({ edits }) => edits <= mostEdits)
    .sort((left, right) => left.edits - right.edits);
  return nearest ? `did you mean \`${nearest.word}\`?` : `expected one of: ${known.join(', ')}`;
}

/** Insertions, deletions, replacements and swaps of neighbours count one each. */
function editDistance(from: string, to: string): number {
  const table: number[][] = [];
  const cell = (row: number, column: number): number => table[row]?.[column] ?? Math.max(row, column) + 1;
  for (let row = 0; row < from.length; row += 1) {
    const cells: number[] = [];
    table.push(cells);
    for (let column = 0; column < to.length; column += 1) {
      const swapped = from[row] === to[column - 1] && from[row - 1] === to[column];
      const replacing = cell(row - 1, column - 1) + (from[row] === to[column] ? 0 : 1);
      const swapping = swapped ? cell(row - 2, column - 2) + 1 : replacing;
      cells.push(Math.min(cell(row - 1, column) + 1, cell(row, column - 1) + 1, replacing, swapping));
    }
  }
  return cell(from.length - 1, to.length - 1);
}
