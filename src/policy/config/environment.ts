import { existsSync } from 'node:fs';
import { parseEnv } from 'node:util';
import { SallyportError } from '../../wire/errors.js';
import { readText } from './read-text.js';

export type Environment = Record<string, string | undefined>;

/** Node 20's parser takes a line of spaces, or one with no `=`, for the start of the next line's name. */
export function readDotEnv(file: string): Environment {
  if (!existsSync(file)) return {};
  const lines = readText(file)
    .split(/\r\n?|\n/)
    .map((line) => line.trimStart());
  const variables: Environment = parseEnv(lines.join('\n'));
  const [stray] =
    Object.keys(variables)
      .find((name) => name.includes('\n'))
      ?.split('\n') ?? [];
  if (stray === undefined) return variables;
  throw new SallyportError(
    'bad_setup',
    `${file}:${lines.indexOf(stray) + 1}:1 expected NAME=value or a # comment`,
  );
}

/** A variable's value without the spaces around it, or '' when it is not set. */
export function secretIn(env: Environment, variable: string): string {
  return (Object.hasOwn(env, variable) && env[variable]?.trim()) || '';
}

/** The variables that hold secrets. Every config key that names one ends in `_env`. */
export function variablesNamedIn(section: object): string[] {
  return Object.entries(section).flatMap(([key, value]) => {
    if (typeof value === 'string') return key.endsWith('_env') ? value : [];
    return value && typeof value === 'object' ? variablesNamedIn(value) : [];
  });
}
