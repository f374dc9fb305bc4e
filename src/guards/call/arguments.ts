/** How guards pick out arguments and read their text. */
import type { TUnsafe } from '@sinclair/typebox';
import { text } from '../../wire/fields.js';
import type { Json } from '../../wire/json.js';
import type { Selection } from '../../wire/selector.js';
import { compileSelector, type Selector } from '../../wire/selector.js';
import type { Objection } from '../guard.js';
import { decodedViews } from '../text/views.js';

/** The schema of an option that points at an argument. */
export function argumentName(description: string): TUnsafe<string> {
  return text({ description: `${description} A name, or a JSON Pointer in which \`*\` is every item.` });
}

/** Some decoders, such as Go's, read `Amount` and `amount` into one field, so a guard must see both. */
export function isSameKey(left: string, right: string): boolean {
  return left.toUpperCase().toLowerCase() === right.toUpperCase().toLowerCase();
}

export function selectArgument(key: string): Selector {
  return compileSelector(key, isSameKey);
}

const KEYS = '/~keys';

/** A JSON Pointer into any value. `*` is every item, and a final `/~keys` is the keys of a mapping. */
export function compilePointer(
  pointer: string,
  isSameKey?: (key: string, step: string) => boolean,
): (json: Json) => Selection {
  const wantsKeys = pointer.endsWith(KEYS);
  const select = compileSelector(`/root${wantsKeys ? pointer.slice(0, -KEYS.length) : pointer}`, isSameKey);
  return (json) => {
    const found = select(new Map([['root', json]]));
    if (!wantsKeys) return found;
    return {
      ...found,
      values: found.values.flatMap((value) => (value instanceof Map ? [...value.keys()] : [])),
      misshapen: found.misshapen || found.values.some((value) => value !== null && !(value instanceof Map)),
    };
  };
}

export const UNREADABLE: Objection = { reason: 'an argument is encoded too deeply to be checked' };

/** The texts and their decodings. */
export function viewsOfAll(texts: Iterable<string>): { views: string[]; isInconclusive: boolean } {
  const decoded = Array.from(new Set(texts), (text) => decodedViews(text));
  return {
    views: decoded.flatMap(({ views }) => views),
    isInconclusive: decoded.some(({ isInconclusive }) => isInconclusive),
  };
}
