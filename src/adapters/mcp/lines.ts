import type { Readable } from 'node:stream';
import { SallyportError } from '../../wire/errors.js';
import { MAX_MESSAGE_BYTES, TOO_LARGE } from './message.js';

const NEWLINE = 0x0a;

/** The lines of a stream that are not blank. Unlike `readline`, it holds no more than one message's limit. */
export async function* linesOf(stream: Readable): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  let parts: Buffer[] = [];
  let heldBytes = 0;
  function hold(part: Buffer): void {
    heldBytes += part.length;
    if (heldBytes > MAX_MESSAGE_BYTES) throw new SallyportError('too_large', TOO_LARGE);
    parts.push(part);
  }
  function* release(): Generator<string> {
    const line = decoder.decode(Buffer.concat(parts));
    parts = [];
    heldBytes = 0;
    if (line.trim()) yield line;
  }

  for await (const chunk of stream as AsyncIterable<Buffer>) {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      hold(chunk.subarray(start, end));
      yield* release();
      start = end + 1;
    }
    hold(chunk.subarray(start));
  }
  yield* release();
}
