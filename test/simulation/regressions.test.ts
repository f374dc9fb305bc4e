import { expect, onTestFinished, test } from 'vitest';
import { DATABASES } from './database.js';
import { MINUTE_MS } from './policy.js';
import { newWorld, shutDown } from './world.js';

test.for(Object.entries(DATABASES))(
  'on %s, an operator is not told that a grant is gone when its end was never committed',
  async ([, newDatabase]) => {
    const database = await newDatabase();
    const world = await newWorld(database, {
      repeatMinutes: 0,
      keepMinutes: 0,
      reviewAbove: 3,
      pastBudget: 'deny',
      allowsGrants: true,
      hasDeputy: false,
    });
    onTestFinished(() => shutDown(world).then(database.remove));
    const { engine } = world;
    const { id } = await engine.call('grant', { tool: 'lookup', operator: 'admin', durationMs: MINUTE_MS });

    const heal = await database.failCommits();
    const ungrant = () => engine.call('ungrant', { id, operator: 'admin' }).catch(({ code }) => code);
    expect(await Promise.all([ungrant(), ungrant()])).toEqual(['unavailable', 'unavailable']);
    await heal();
    expect(await engine.call('grants')).toMatchObject([{ id }]);
  },
);
