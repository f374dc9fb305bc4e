import type { ErrorCode } from '../../wire/errors.js';
import { readFailure } from './read-text.js';

/**
 * Gives each line of UTF-8 text that is not blank, with its number, and holds only a few at a time.
 * Node's `readline` would hold a line of any length, and would pass over bytes that are not UTF-8.
 */
export async function* readLines(
  bytes: AsyncIterable<Uint8Array>,
  { name, longestMiB, code }: { name: string; longestMiB: number; code: ErrorCode },
): AsyncGenerator<[number: number, text: string]> {
  const decoder = new TextDecoder('utf-8', { fatal: true });
  let [number, unfinished] = [1, ''];
  try {
    for await (const chunk of bytes) {
      const lines = decoder.decode(chunk, { stream: true }).split('\n');
      lines[0] = unfinished + lines[0];
      if (lines[0].length > longestMiB * 1024 * 1024)
        throw new RangeError(`line ${number} is longer than the limit of ${longestMiB} MiB`);
      unfinished = lines.pop() ?? '';
      for (const line of lines) {
        if (line.trim()) yield [number, line];
        number += 1;
      }
    }
    unfinished += decoder.decode();
  } catch (cause) {
    throw readFailure(code, name, cause);
  }
  if (unfinished.trim()) yield [number, unfinished];
}
