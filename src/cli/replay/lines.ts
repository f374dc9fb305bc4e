import { createReadStream } from 'node:fs';
import { readFailure } from '../../policy/config/read-text.js';
import { SallyportError } from '../../wire/errors.js';

const LONGEST_LINE = 64 * 1024 * 1024;

/** The lines of a UTF-8 file that are not blank, with their numbers. One line is held at a time. */
export async function* linesOf(file: string): AsyncIterable<[number: number, text: string]> {
  let number = 1;
  let line = '';
  for await (const chunk of textOf(file)) {
    for (const [index, piece] of chunk.split('\n').entries()) {
      if (index > 0) {
        if (line.trim()) yield [number, line];
        number += 1;
        line = '';
      }
      line += piece;
      if (line.length > LONGEST_LINE)
        throw new SallyportError(
          'bad_input',
          `${file}:${number} is past the limit for a line: ${LONGEST_LINE} characters`,
        );
    }
  }
  if (line.trim()) yield [number, line];
}

async function* textOf(file: string): AsyncIterable<string> {
  const decoder = new TextDecoder('utf-8', { fatal: true });
  try {
    for await (const bytes of createReadStream(file)) yield decoder.decode(bytes, { stream: true });
    yield decoder.decode();
  } catch (cause) {
    throw readFailure('bad_input', file, cause);
  }
}
