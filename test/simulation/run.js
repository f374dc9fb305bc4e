import { startVitest } from 'vitest/node';

/**
 * Runs the simulation alone, without the build that the other tests need. It plays on one database, and gives what
 * the histories met, and the error if there was one.
 */
export async function runSimulation(
  { database = 'sqlite', ...options },
  { plugins = [], reporters = ['default'] } = {},
) {
  const include = ['test/simulation/simulation.test.ts'];
  const globalSetup = database === 'postgresql' ? ['test/harness/postgres.ts'] : [];
  const vitest = await startVitest(
    'test',
    [],
    {
      config: false,
      watch: false,
      include,
      globalSetup,
      reporters,
      provide: { simulation: { ...options, database } },
    },
    { plugins },
  );
  await vitest.close();
  const [file] = vitest.state.getTestModules();
  const [failure] = file.errors();
  if (failure) throw new Error(`the simulation did not load: ${failure.message}`);
  return [...file.children.allTests()].map((test) => ({ ...test.meta(), error: test.result().errors?.[0] }));
}
