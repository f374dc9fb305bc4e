/** Schemas for one word out of a list. */
import { type TUnsafe, Type } from '@sinclair/typebox';

export function oneOf<const Word extends string>(
  words: readonly Word[],
  description?: string,
): TUnsafe<Word> {
  return Type.Unsafe<Word>({ type: 'string', enum: words, description });
}

/** For a request, where `x-expected` words the error for any other value. */
export function requestedOneOf<const Word extends string>(
  words: readonly Word[],
  description: string,
): TUnsafe<Word> {
  return { ...oneOf(words, description), 'x-expected': `"${words.join('" or "')}"` };
}
