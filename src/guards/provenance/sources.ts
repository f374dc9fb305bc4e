/** What the policy's `trusted` makes of a result. */
import type { Json } from '../../wire/json.js';
import type { ToolResult } from '../guard.js';
import { stringsOf } from '../text/strings.js';
import { toolMatcher } from '../tool-names.js';
import { compileKnown } from './known.js';
import type { Options } from './options.js';
import { compilePointer } from './pointer.js';
import { valuesInProse } from './prose.js';
import { bodiesOf, dataOf, saysError } from './result-body.js';
import { type Value, valuesOf } from './values.js';

interface Reading {
  /** The values to which it gives an origin. */
  values: Value[];
  isUntrusted: boolean;
}

type Source = Options['trusted'][number];

const MOST_VALUES = 65_536;
const NO_TRUST: Reading = { values: [], isUntrusted: true };

export function compileSources(trusted: Source[], kinds: Set<string>): (result: ToolResult) => Reading {
  const sources = trusted.map((source) => ({
    appliesTo: toolMatcher(source.tools),
    read: source.fields && compileFields(source),
  }));
  return ({ tool, content, isError }) => {
    const matching = sources.filter(({ appliesTo }) => appliesTo(tool));
    if (matching.length === 0 || isError || saysError(content)) return NO_TRUST;
    const bodies = bodiesOf(content);
    // Where a glob trusts all of a result and another entry names its fields, the narrower one holds.
    const readers = matching.flatMap(({ read }) => read ?? []);
    if (readers.length === 0)
      return { values: valuesInProse(bodies.flatMap(textsOf), kinds), isUntrusted: false };
    // Of several blocks, one may be a stranger's document in the shape of the tool's own answer.
    const data = bodies.length === 1 ? dataOf(bodies[0] ?? null) : undefined;
    if (data === undefined) return NO_TRUST;
    return { values: readers.flatMap((read) => read(data)).slice(0, MOST_VALUES), isUntrusted: true };
  };
}

function textsOf(body: Json): string[] {
  const data = dataOf(body);
  return stringsOf(data instanceof Map || Array.isArray(data) ? data : body, { keys: true });
}

function compileFields({ each = '', where = {}, fields = {} }: Source): (data: Json) => Value[] {
  const recordsOf = compilePointer(each);
  const conditions = Object.entries(where).map(([pointer, entries]) => compileCondition(pointer, entries));
  const slots = Object.entries(fields).flatMap(([pointer, kinds]) =>
    kinds.map((kind) => ({ kind, select: compilePointer(pointer) })),
  );
  return (data) =>
    recordsOf(data)
      .values.filter((record) => conditions.every((holds) => holds(record)))
      .flatMap((record) =>
        slots.flatMap(({ kind, select }) =>
          select(record)
            .values.flat()
            .flatMap((field) => valuesOf(kind, field) ?? []),
        ),
      );
}

/** An address is compared as one, so that a display name cannot pass for it. */
function compileCondition(pointer: string, entries: string[]): (record: Json) => boolean {
  const select = compilePointer(pointer);
  const isListedAddress = compileKnown({ email: entries.filter((entry) => entry.includes('@')) });
  const isListed = (field: Json): boolean => {
    if (field instanceof Map || Array.isArray(field)) return false;
    if (entries.includes(stringsOf(field)[0] ?? String(field))) return true;
    const addresses = valuesOf('email', field) ?? [];
    return addresses.length > 0 && addresses.every(isListedAddress);
  };
  return (record) => {
    const { values, missing, misshapen } = select(record);
    const fields = values.flat();
    return !missing && !misshapen && fields.length > 0 && fields.every(isListed);
  };
}
