import Big from 'big.js';
import { type Json, JsonNumber } from './json.js';
import { LIMITS } from './limits.js';

const DECIMAL = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?$/;
/** Room for the largest amount written out in full, so that longer text is refused unread. */
const LONGEST_TEXT = 2 * (LIMITS.amountDigits + LIMITS.amountExponent);

/**
 * The exact value of a JSON number, or of a string that holds a decimal number. Anything else has
 * none, and neither has a number past the limits on digits and exponent.
 */
export function amountOf(value: Json): Big | undefined {
  const text = textOf(value);
  if (text.length > LONGEST_TEXT || !DECIMAL.test(text)) return undefined;
  const amount = new Big(text.replace(/^\+/, ''));
  const fits = amount.c.length <= LIMITS.amountDigits && Math.abs(amount.e) <= LIMITS.amountExponent;
  return fits ? amount : undefined;
}

/** Whether a value is written as a decimal number, within the limits or past them. */
export function isDecimal(value: Json): boolean {
  return DECIMAL.test(textOf(value));
}

function textOf(value: Json): string {
  return value instanceof JsonNumber ? value.literal : typeof value === 'string' ? value.trim() : '';
}

/** The exact sum of two amounts in decimal text, as they are stored. */
export function addAmounts(left: string, right: string): string {
  return new Big(left).plus(right).toFixed();
}

/** Whether JSON would spell a number so. */
export function isNumberLiteral(text: string): boolean {
  return /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?$/.test(text);
}
