/** Arguments as a module sees them, and back, without losing a digit. */
import type { ExactNumber } from '../../guards/module-contract.js';
import { amountOf } from '../../wire/amount.js';
import { type Json, JsonNumber } from '../../wire/json.js';

class LongNumber extends JsonNumber implements ExactNumber {
  override valueOf(): number {
    return Number(this.literal);
  }

  override toString(): string {
    return this.literal;
  }
}

export function forModule(value: Json): unknown {
  if (value instanceof JsonNumber) {
    const double = Number(value.literal);
    const fits = Number.isFinite(double) && amountOf(value)?.eq(double);
    return fits ? double : new LongNumber(value.literal);
  }
  if (Array.isArray(value)) return value.map(forModule);
  if (!(value instanceof Map)) return value;
  return Object.fromEntries(Array.from(value, ([key, item]) => [key, forModule(item)]));
}

/** Throws on what JSON cannot hold. A number that is as it was `before` keeps its spelling, such as `7.50`. */
export function fromModule(value: unknown, before: Json | undefined): Json {
  if (value === null || typeof value === 'string' || typeof value === 'boolean') return value;
  if (value instanceof JsonNumber) return value;
  if (typeof value === 'bigint' || Number.isFinite(value))
    return before instanceof JsonNumber && forModule(before) === value
      ? before
      : new JsonNumber(String(value));
  if (Array.isArray(value))
    return Array.from(value, (item, at) => fromModule(item, Array.isArray(before) ? before[at] : undefined));
  if (!isPlainObject(value)) throw new TypeError(`JSON cannot hold ${String(value)}`);
  return new Map(
    Object.entries(value)
      .filter(([, item]) => item !== undefined)
      .map(([key, item]) => [key, fromModule(item, before instanceof Map ? before.get(key) : undefined)]),
  );
}

export function isPlainObject(value: unknown): value is Record<string, unknown> {
  return (
    typeof value === 'object' &&
    value !== null &&
    [Object.prototype, null].includes(Object.getPrototypeOf(value))
  );
}
