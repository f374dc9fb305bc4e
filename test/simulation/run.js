import { startVitest } from 'vitest/node';

/**
 * Runs the simulation alone, without the build that the other tests need. Gives one result a database: what the
 * histories met, and the error if there was one.
 */
export async function runSimulation(options, { plugins = [], reporters = ['default'] } = {}) {
  const include = ['test/simulation/simulation.test.ts'];
  const vitest = await startVitest(
    'test',
    [],
    { config: false, watch: false, include, reporters, provide: { simulation: options } },
    { plugins },
  );
  await vitest.close();
  const [file] = vitest.state.getTestModules();
  const [failure] = file.errors();
  if (failure) throw new Error(`the simulation did not load: ${failure.message}`);
  return [...file.children.allTests()].map((test) => ({ ...test.meta(), error: test.result().errors?.[0] }));
}
