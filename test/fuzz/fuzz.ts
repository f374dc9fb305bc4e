import { runInNewContext } from 'node:vm';
import fc from 'fast-check';
import { test } from 'vitest';

const seed = setting('FUZZ_SEED', 1);
const runs = setting('FUZZ_RUNS', 1000);
/** Far more than any property needs. A test's own timeout cannot end a loop that never yields. */
const HANG_MS = 120_000 + runs * 20;

/** Tests `check` on generated inputs. A costly property takes only a `share` of the runs. */
export function fuzz<Input>(
  name: string,
  inputs: fc.Arbitrary<Input>,
  check: (input: Input) => unknown,
  { share = 1, isAsync = false } = {},
) {
  test(name, { timeout: 0 }, async () => {
    const pattern = name.replace(/[^\w ,-]/g, '.');
    const replay = `Replay: FUZZ_SEED=${seed} FUZZ_RUNS=${runs} npm run fuzz -- -t '${pattern}'`;
    const property = isAsync
      ? fc.asyncProperty(inputs, async (input) => void (await check(input)))
      : fc.property(inputs, (input) => void check(input));
    const run = () => fc.assert(property, { seed, numRuns: Math.ceil(runs * share) });
    try {
      await runInNewContext('run()', { run }, { timeout: HANG_MS });
    } catch (error) {
      throw new Error(`${error.message}\n${replay}`, { cause: error.cause });
    }
  });
}

/** What `read` returns, or nothing if it refuses with this code. Any other throw is a crash. */
export function unlessRefused<Value>(code: string, read: () => Value): Value | undefined {
  try {
    return read();
  } catch (error) {
    if (error.code === code) return undefined;
    throw error;
  }
}

function setting(name: string, usual: number): number {
  const text = process.env[name] || String(usual);
  if (!/^[1-9]\d*$/.test(text)) throw new Error(`${name} must be a whole number of 1 or more`);
  return Number(text);
}
