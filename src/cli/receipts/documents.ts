import type { Static, TSchema } from '@sinclair/typebox';
import { Value } from '@sinclair/typebox/value';
import { messageOf, SallyportError } from '../../wire/errors.js';
import { toPlain } from '../../wire/json.js';
import { parseJson } from '../../wire/parse-json.js';
import { quoted, visible } from '../../wire/visible.js';

/** A JSON text from a file, and where in the file it stood. */
export interface Document {
  where: string;
  value: unknown;
}

/** A repeated key is refused, since two readers could take it two ways. */
export function parseDocument(text: string, where: string): Document {
  try {
    return { where, value: toPlain(parseJson(text)) };
  } catch (cause) {
    throw new SallyportError('bad_setup', `${where}: ${visible(messageOf(cause))}`, { cause });
  }
}

export function conformTo<Schema extends TSchema>(
  schema: Schema,
  { where, value }: Document,
  what: string,
): Static<Schema> {
  if (Value.Check(schema, value)) return value;
  const { path = '', message = '' } = Value.Errors(schema, value).First() ?? {};
  const field = path && `${quoted(path.slice(1))}: `;
  throw new SallyportError('bad_setup', `${where} is not ${what}: ${field}${message.toLowerCase()}`);
}
