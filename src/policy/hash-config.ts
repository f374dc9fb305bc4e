import { hashJson } from '../wire/hash.js';
import { parseJson } from '../wire/parse-json.js';

/** Canonical, so that the order of keys in the file does not count. */
export function hashConfig(data: object): string {
  return hashJson(parseJson(JSON.stringify(data)));
}
