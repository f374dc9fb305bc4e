import { messageOf } from '../../../wire/errors.js';
import type { JsonObject } from '../../../wire/json.js';
import { parseJson } from '../../../wire/parse-json.js';
import { writeJson } from '../../../wire/write-json.js';

/** The form, as it is typed. */
export interface Draft {
  tool: string;
  args: string;
  caller: string;
  agent: string;
  run_id: string;
  cwd: string;
}

/** It names a run, because a guard that keeps state for each run denies any call without one. */
export const BLANK: Draft = { tool: '', args: '{}', caller: '', agent: '', run_id: 'playground', cwd: '' };

export function readArguments(text: string): { args: JsonObject } | { problem: string } {
  if (text.trim() === '') return { args: new Map() };
  try {
    const args = parseJson(text);
    return args instanceof Map
      ? { args }
      : { problem: 'The arguments must be an object, such as {"amount": 40}.' };
  } catch (error) {
    const problem = messageOf(error).replace(/^invalid JSON at position (\d+)/, (_, position: string) => {
      const lines = text.slice(0, Number(position)).split('\n');
      return `Line ${lines.length}, column ${(lines.at(-1)?.length ?? 0) + 1}`;
    });
    return { problem };
  }
}

export function requestOf({ args: _, ...names }: Draft, args: JsonObject): object {
  const given = Object.entries(names).filter(([, value]) => value.trim() !== '');
  return { ...Object.fromEntries(given.map(([name, value]) => [name, value.trim()])), args };
}

/** Arguments to fill in, from the keys that a rule names. A pointer stands for no single key. */
export function outlineOf(keys: string[]): string {
  return writeJson(new Map(keys.filter((key) => !key.startsWith('/')).map((key) => [key, ''])), '  ');
}
