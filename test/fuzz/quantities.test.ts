import fc from 'fast-check';
import { expect } from 'vitest';
import { amountOf } from '../../src/wire/amount.js';
import { parseDurationMs } from '../../src/wire/duration.js';
import { formatTime, parseTimeMs } from '../../src/wire/time.js';
import { fuzz } from './fuzz.js';
import { mutated, textOf } from './texts.js';

const UNIT_NS = {
  ns: 1n,
  us: 1000n,
  ms: 10n ** 6n,
  s: 10n ** 9n,
  m: 6n * 10n ** 10n,
  h: 36n * 10n ** 11n,
  d: 864n * 10n ** 11n,
};
const part = fc.tuple(fc.nat(9999), fc.nat(999), fc.constantFrom(...Object.keys(UNIT_NS)));

fuzz(
  'a duration is the exact sum of its parts, rounded up',
  fc.array(part, { minLength: 1, maxLength: 4 }),
  (parts) => {
    const thousandths = (count, unit) => (unit === 'ns' ? 0 : count);
    const text = parts.map(
      ([whole, rest, unit]) => `${whole}.${String(thousandths(rest, unit)).padStart(3, '0')}${unit}`,
    );
    const totalNs = parts.reduce(
      (sum, [whole, rest, unit]) =>
        sum + (BigInt(whole * 1000 + thousandths(rest, unit)) * UNIT_NS[unit]) / 1000n,
      0n,
    );
    expect(parseDurationMs(text.join(''))).toBe(Number((totalNs + 999_999n) / 10n ** 6n));
  },
);

fuzz(
  'only a well-formed duration has a length',
  textOf([...'019.+- smhdwe', 'ms', '9'.repeat(400)], 6),
  (text) => {
    const spanMs = parseDurationMs(text);
    if (spanMs === undefined) return;
    expect(text.trim()).toMatch(/^\+?(?:0|(?:(?:\d+\.?\d*|\.\d+)(?:ms|[smhd]))+)$/);
    expect(Number.isSafeInteger(spanMs) && spanMs >= 0).toBe(true);
  },
);

fuzz(
  'an amount has the value that the platform gives it',
  textOf([...'0019.+-e ,_x', 'Infinity'], 7),
  (text) => {
    const amount = amountOf(text);
    if (amount) expect(Number(amount.toFixed()) + 0).toBe(Number(text) + 0);
    else expect(text).not.toMatch(/^-?\d+(?:\.\d+)?$/);
  },
);

const times = fc.integer({ min: 0, max: 4e9 }).map((seconds) => formatTime(seconds * 1000));

fuzz(
  'a time in UTC is read only if it is written back the same',
  mutated(times, [...'01369:-TZ ']),
  (text) => {
    const atMs = parseTimeMs(text);
    const exists =
      !Number.isNaN(Date.parse(text)) && /^\d/.test(text) && formatTime(Date.parse(text)) === text;
    if (text.endsWith('Z')) expect(atMs).toBe(exists ? Date.parse(text) : undefined);
  },
);
