import { compilePointer, isSameKey, selectArgument } from '../call/arguments.js';
import type { GuardedCall } from '../guard.js';
import { stringsOf } from '../text/strings.js';
import { toolMatcher } from '../tool-names.js';
import type { Options } from './options.js';
import { type Value, valuesOf } from './values.js';

export interface Destination extends Value {
  /** The argument that holds it, as the policy names it. */
  argument: string;
}

export interface Destinations {
  found: Destination[];
  /** The arguments in which destinations cannot be told. */
  unreadable: string[];
}

const MOST_PER_ARGUMENT = 1000;
const MOST_CHARACTERS = 1024 * 1024;

/** Where the effect of a call would land. */
export function compileDestinations(config: Options['destinations']): (call: GuardedCall) => Destinations {
  const slots = Object.entries(config).flatMap(([tool, kinds]) =>
    Object.entries(kinds).map(([argument, kind]) => ({
      ...{ argument, kind, appliesTo: toolMatcher([tool]) },
      select: argument.startsWith('/') ? compilePointer(argument, isSameKey) : selectArgument(argument),
    })),
  );
  return ({ tool, args }) => {
    const found = new Map<string, Destination>();
    const unreadable = new Set<string>();
    for (const { argument, kind, select } of slots.filter(({ appliesTo }) => appliesTo(tool))) {
      const selection = select(args);
      const length = stringsOf(selection.values, { keys: true }).reduce((sum, text) => sum + text.length, 0);
      const values =
        length <= MOST_CHARACTERS ? valuesOf(kind, selection.values, MOST_PER_ARGUMENT) : undefined;
      if (selection.misshapen || !values) unreadable.add(argument);
      for (const value of values ?? [])
        found.set(JSON.stringify([argument, value.kind, value.canonical]), { ...value, argument });
    }
    return { found: [...found.values()], unreadable: [...unreadable] };
  };
}
