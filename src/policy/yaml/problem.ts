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
