import { amountOf } from '../wire/amount.js';
import { type Json, JsonNumber } from '../wire/json.js';
import { canonicalJson } from '../wire/write-json.js';

/** The text that conditions see: a string as it is, a number by value and without an exponent, else JSON. */
export function stringFormOf(value: Json): string {
  if (typeof value === 'string') return value;
  if (value instanceof JsonNumber) return amountOf(value)?.toFixed() ?? value.literal;
  return value === null ? '' : canonicalJson(value);
}

/** Whether JSON would spell a number so. */
export function isNumberLiteral(text: string): boolean {
  return /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?$/.test(text);
}
