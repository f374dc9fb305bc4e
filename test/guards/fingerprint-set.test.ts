import { expect, test } from 'vitest';
import { addFingerprints, fillOf, fingerprintOf, fingerprintsIn } from '../../src/guards/fingerprint-set.js';

test('a set keeps every number as it grows, and writes few records for each addition', () => {
  const records = new Map();
  let writes = 0;
  const memory = {
    get: (key) => records.get(key),
    set(key, value) {
      writes += 1;
      records.set(key, value);
    },
  };
  const numbers = Array.from({ length: 21_000 }, (_, index) => fingerprintOf(String(index)));
  for (let start = 0; start < 20_000; start += 100)
    addFingerprints(memory, Float64Array.from(numbers.slice(start, start + 100)).sort());
  expect(numbers.filter(fingerprintsIn(memory))).toEqual(numbers.slice(0, 20_000));
  expect(fillOf(memory)).toBe('partial');
  expect(writes / 200).toBeLessThan(6);
});
