import type { TUnsafe } from '@sinclair/typebox';
import { text } from '../../wire/fields.js';
import { compileSelector, type Selector } from '../../wire/selector.js';

/** The schema of an option that points at an argument. */
export function argumentName(description: string): TUnsafe<string> {
  return text({ description: `${description} A name, or a JSON Pointer in which \`*\` is every item.` });
}

/** Some decoders, such as Go's, read `Amount` and `amount` into one field, so a guard must see both. */
export function isSameKey(left: string, right: string): boolean {
  return left.toUpperCase().toLowerCase() === right.toUpperCase().toLowerCase();
}

export function selectArgument(key: string): Selector {
  return compileSelector(key, isSameKey);
}
