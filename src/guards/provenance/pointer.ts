import type { Json } from '../../wire/json.js';
import { compileSelector, type Selection } from '../../wire/selector.js';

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
