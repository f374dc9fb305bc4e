import { randomInt } from 'node:crypto';
import { defineConfig } from 'vitest/config';

const { FUZZ_SEED = String(randomInt(2 ** 31)), FUZZ_RUNS = '10000' } = process.env;
console.log(`FUZZ_SEED=${FUZZ_SEED} FUZZ_RUNS=${FUZZ_RUNS}`);

/** The long run, which needs no build and no browser. */
export default defineConfig({
  test: { include: ['test/fuzz/*.test.ts'], env: { FUZZ_SEED, FUZZ_RUNS }, isolate: false },
});
