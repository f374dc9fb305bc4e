import type { Json } from '../../wire/json.js';
import { stringsOf } from '../text/strings.js';
import { decodedViews } from '../text/views.js';

/** The first flaw in any text of a value, as written or decoded. Text that will not decode fully is flawed. */
export function scan(value: Json, flawOf: (text: string) => string | undefined): string | undefined {
  for (const text of stringsOf(value, { keys: true })) {
    const { views, isInconclusive } = decodedViews(text);
    for (const view of views) {
      const flaw = flawOf(view);
      if (flaw !== undefined) return flaw;
    }
    if (isInconclusive) return 'is encoded too deeply to be scanned';
  }
  return undefined;
}
