/** Tool names and their patterns: how a config spells them, and what they match. */
import { type TArray, type TUnsafe, Type } from '@sinclair/typebox';
import { type Complaint, checked, type Field, globComplaints, type Path, text } from '../wire/fields.js';
import { compileToolGlob } from '../wire/glob.js';

/** Marks a field whose `value`, or each of whose `keys`, is a tool's name or a glob. */
const NAMES_TOOLS = Symbol('names tools');

const SLIPS: [RegExp, Complaint][] = [
  [/[,;|]/, { message: 'is read as one tool, not as several', help: 'give each its own entry' }],
  [/[\p{Cc}\p{Cf}]/u, { message: 'holds an invisible character', help: 'type it again' }],
  [/^\s*["'`“”„‘’«»]|["`“”»]\s*$/, { message: 'has quotes as part of the name', help: 'remove them' }],
  [
    /^\s*[!^]|\$\s*$/,
    { message: 'is no regex or exclusion', help: 'write a name, or a glob such as `delete_*`' },
  ],
];

/** What shows that this is not the name of one tool. */
export function toolNameComplaints(name: string): Complaint[] {
  return SLIPS.filter(([spelling]) => spelling.test(name.replace(/\\./gs, '_')))
    .map(([, complaint]) => complaint)
    .slice(0, 1);
}

export function toolPatternComplaints(pattern: string): Complaint[] {
  const complaints = globComplaints(pattern, 'tool name or glob');
  return complaints.length > 0 ? complaints : toolNameComplaints(pattern);
}

/** Makes a text field one that holds a tool's name or a glob. */
export function namingTool(schema: TUnsafe<string>): TUnsafe<string> {
  return Object.assign(checked(schema, toolPatternComplaints), { [NAMES_TOOLS]: 'value' });
}

/** Makes a field one whose keys, if it is a mapping, are tools' names or globs. */
export function keyedByTool<Schema extends Field>(schema: Schema): Schema {
  const withCheck = checked(schema, (value) =>
    Object.keys(value as object).flatMap((key) =>
      toolPatternComplaints(key).map((complaint) => ({ ...complaint, at: [key] })),
    ),
  );
  return Object.assign(withCheck, { [NAMES_TOOLS]: 'keys' });
}

/** The schema of a list of tools in a guard's options. */
export function toolList(description: string): TArray<TUnsafe<string>> {
  return Type.Array(namingTool(text({})), { minItems: 1, description });
}

/** Every tool's name or glob in a clean value of this schema, with its place. */
export function* toolsNamedIn(
  schema: Field & { [NAMES_TOOLS]?: string },
  value: unknown,
  at: Path,
): Iterable<{ at: Path; tool: string }> {
  if (schema[NAMES_TOOLS] === 'value' && typeof value === 'string') yield { at, tool: value };
  if (typeof value !== 'object' || value === null) return;
  for (const [key, item] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
    const itemSchema: Field | undefined = schema.items ?? schema.properties?.[key];
    if (schema[NAMES_TOOLS] === 'keys') yield { at: [...at, key], tool: String(key) };
    else if (itemSchema) yield* toolsNamedIn(itemSchema, item, [...at, key]);
  }
}

/** Whether a tool is among these names or globs. Letter case and outer spaces are ignored. */
export function toolMatcher(names: string[]): (tool: string) => boolean {
  const folded = names.map(foldToolName);
  const exact = new Set(folded);
  const globs = folded.filter(isToolGlob).map(compileToolGlob);
  return (tool) => {
    const name = foldToolName(tool);
    return exact.has(name) || globs.some((matches) => matches(name));
  };
}

export function isToolGlob(name: string): boolean {
  return /[*?[\\]/.test(name);
}

export function foldToolName(name: string): string {
  return name.trim().toLowerCase();
}

/** For stored text that is a tool's exact name or a glob. A name need not be a valid glob. */
export function namesTool(nameOrGlob: string, tool: string): boolean {
  try {
    return nameOrGlob === tool || compileToolGlob(nameOrGlob)(tool);
  } catch {
    return false;
  }
}
