import type { Static } from '@sinclair/typebox';
import { SallyportError } from '../wire/errors.js';
import { ResultRequestSchema } from '../wire/requests.js';
import { writeJson } from '../wire/write-json.js';
import { compileEnvelope, parseBody } from './envelope.js';

const readFields = compileEnvelope(ResultRequestSchema);

/** `content` becomes JSON text. A mistake is returned as its message, since an error's class does not cross threads. */
export function readResultBody(body: Uint8Array): Static<typeof ResultRequestSchema> | string {
  try {
    const input = readFields(parseBody(body));
    return { ...input, content: writeJson(input.content) };
  } catch (error) {
    if (error instanceof SallyportError) return error.message;
    throw error;
  }
}
