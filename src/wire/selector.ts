import type { Json, JsonObject } from './json.js';

/** What a key of `args` finds in a call. */
export interface Selection {
  values: Json[];
  /** Some branch is absent or null, or a `*` found nothing to range over. */
  missing: boolean;
  /** Some branch holds the wrong kind of value to go on, such as text where a list was expected. */
  misshapen: boolean;
}

export type Selector = (args: JsonObject | null) => Selection;

type KeyTest = (key: string, step: string) => boolean;

export const EVERY = Symbol('every');
const INDEX = /^(?:0|[1-9]\d*)$/;

/** A key that starts with `/` is a JSON Pointer in which `*` is every item. Any other is one name. */
export function stepsOf(key: string): (string | typeof EVERY)[] {
  return key.startsWith('/') ? pointerSteps(key).map((step) => (step === '*' ? EVERY : step)) : [key];
}

export function pointerSteps(pointer: string): string[] {
  return pointer
    .split('/')
    .slice(1)
    .map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));
}

/** With `isSameKey`, a step finds every member whose key it accepts, and not only the exact one. */
export function compileSelector(key: string, isSameKey?: KeyTest): Selector {
  const steps = stepsOf(key);
  return (args) => {
    const found: Selection = { values: [], missing: false, misshapen: false };
    const visit = (value: Json | undefined, depth: number): void => {
      const step = steps[depth];
      if (value === undefined) found.missing = true;
      else if (step === undefined) found.values.push(value);
      else if (value === null) found.missing = true;
      else {
        const children = childrenOf(value, step, isSameKey);
        if (!children) found.misshapen = true;
        else if (children.length === 0) found.missing = true;
        else for (const child of children) visit(child, depth + 1);
      }
    };
    visit(args, 0);
    return found;
  };
}

function childrenOf(
  value: Json,
  step: string | typeof EVERY,
  isSameKey?: KeyTest,
): (Json | undefined)[] | undefined {
  if (value instanceof Map) {
    if (step === EVERY) return [...value.values()];
    if (!isSameKey) return [value.get(step)];
    return [...value.keys()].filter((key) => isSameKey(key, step)).map((key) => value.get(key));
  }
  if (!Array.isArray(value)) return undefined;
  if (step === EVERY) return value;
  return INDEX.test(step) ? [value[Number(step)]] : undefined;
}
