import { type TArray, type TUnsafe, Type } from '@sinclair/typebox';
import { pattern } from '../wire/fields.js';
import { compileGlob } from '../wire/glob.js';

/** The schema of a list of tools in a guard's options. */
export function toolList(description: string): TArray<TUnsafe<string>> {
  return Type.Array(pattern('tool name or glob', compileGlob, {}), { minItems: 1, description });
}

/** Whether a tool is among these names or globs. Letter case and outer spaces are ignored. */
export function toolMatcher(names: string[]): (tool: string) => boolean {
  const folded = names.map(foldToolName);
  const exact = new Set(folded);
  const globs = folded.filter((name) => /[*?[]/.test(name)).map(compileGlob);
  return (tool) => {
    const name = foldToolName(tool);
    return exact.has(name) || globs.some((matches) => matches(name));
  };
}

export function foldToolName(name: string): string {
  return name.trim().toLowerCase();
}
