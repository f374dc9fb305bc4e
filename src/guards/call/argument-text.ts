import type { Objection } from '../guard.js';
import { decodedViews } from '../text/views.js';

export const UNREADABLE: Objection = { reason: 'an argument is encoded too deeply to be checked' };

/** The texts and their decodings. */
export function viewsOfAll(texts: Iterable<string>): { views: string[]; isInconclusive: boolean } {
  const decoded = Array.from(new Set(texts), (text) => decodedViews(text));
  return {
    views: decoded.flatMap(({ views }) => views),
    isInconclusive: decoded.some(({ isInconclusive }) => isInconclusive),
  };
}
