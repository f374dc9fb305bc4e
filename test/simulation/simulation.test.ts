/** For a long run: SIMULATION_RUNS=5000 SIMULATION_SEED=7 npx vitest run test/simulation */
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { type Database, sqliteDatabase } from './database.js';
import { checkHistory, checkStep } from './invariants.js';
import { move, type Plan, rarely, type Step } from './move.js';
import { asking } from './moves/asking.js';
import { deciding } from './moves/deciding.js';
import { restarting } from './moves/restarting.js';
import { spending } from './moves/spending.js';
import { time } from './moves/time.js';
import { race } from './race.js';
import { newWorld } from './world.js';

const USUAL_SEED = 1;
const USUAL_RUNS = 40;
const seed = Number(process.env.SIMULATION_SEED ?? USUAL_SEED);
const numRuns = Number(process.env.SIMULATION_RUNS ?? USUAL_RUNS);

interface Group {
  /** Commands, which may race one another. */
  requests?: fc.WeightedArbitrary<Plan>[];
  /** What happens to the gate between commands. */
  steps?: fc.WeightedArbitrary<Step>[];
  /** What the usual run must meet. */
  cases: string[];
}

const GROUPS: Group[] = [asking, deciding, spending, time, restarting];
const DATABASES: Record<string, () => Database> = { SQLite: sqliteDatabase };

const request = fc.oneof(...GROUPS.flatMap(({ requests = [] }) => requests));
const batch = move(
  'race',
  { plans: fc.array(request, { minLength: 1, maxLength: 4 }), commitsFail: rarely },
  ({ plans, commitsFail }): Step =>
    (world) =>
      race(world, plans, commitsFail),
);
const step = fc.oneof({ arbitrary: batch, weight: 30 }, ...GROUPS.flatMap(({ steps = [] }) => steps));
const history = fc.array(step, { maxLength: 80, size: 'max' });

/** Plays one history on a new database, and returns the cases that it met. */
async function simulate(database: Database, steps: Step[]): Promise<Set<string>> {
  const world = await newWorld(database);
  try {
    for (const take of steps) {
      await take(world);
      await checkStep(world);
    }
    await checkHistory(world);
    return world.models[0].cases;
  } finally {
    await world.engine.close();
    database.remove();
  }
}

test.for(Object.entries(DATABASES))(
  'on %s, the gate keeps its promises through any history of races, clock jumps, failed commits and restarts',
  { timeout: 0 },
  async ([, newDatabase]) => {
    const unmet = new Set(['a batch is lost', ...GROUPS.flatMap(({ cases }) => cases)]);
    const property = fc.asyncProperty(history, async (steps) => {
      for (const met of await simulate(newDatabase(), steps)) unmet.delete(met);
    });
    await fc.assert(property, { seed, numRuns, unbiased: true, includeErrorInReport: true });
    if (seed === USUAL_SEED && numRuns >= USUAL_RUNS)
      expect([...unmet], 'cases that no history met').toEqual([]);
  },
);
