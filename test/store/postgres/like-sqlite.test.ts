import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { Store, Transaction } from '../../../src/store/store.js';
import { hasPostgres, newPostgresDatabase } from '../../harness/postgres.js';
import { action, commit, newPath, open } from '../samples.js';
import { openAt } from './open.js';

const NOW_MS = 100;
const key = fc.string({ unit: fc.constantFrom('a', 'b', '😀', '\uffee', '\0'), maxLength: 2 });
const limit = fc.option(fc.integer({ min: 1, max: 4 }), { nil: undefined });
const expiry = fc.constantFrom(undefined, NOW_MS, NOW_MS + 1);
const call = (method: keyof Transaction | 'throw', ...args: fc.Arbitrary<unknown>[]) =>
  fc.tuple(fc.constant(method), ...args);

const shelf = fc.constant({ name: 'notes' });
const id = fc.constantFrom(...'abcdef');
/** No two share a deadline, so their order does not rest on a tie. */
const stored = fc
  .tuple(id, fc.constantFrom('pending', 'allowed', 'denied'))
  .map(([name, state]) => ({ ...action(name, state, name.charCodeAt(0)), askedAtMs: -name.charCodeAt(0) }));

const step = fc.oneof(
  { arbitrary: call('put', shelf, key, fc.nat(), expiry), weight: 6 },
  { arbitrary: call('delete', shelf, key), weight: 3 },
  { arbitrary: call('list', shelf, key, limit, fc.option(key, { nil: undefined })), weight: 2 },
  { arbitrary: call('keys', shelf, fc.constant(''), limit), weight: 3 },
  { arbitrary: call('saveAction', stored), weight: 3 },
  call('get', shelf, key),
  call('deleteAction', id),
  call('action', id),
  call('overdueActionIds', fc.integer({ min: 1, max: 3 })),
  call('openActionIds'),
  call('pendingActionIds'),
  call('throw'),
);
const batch = fc.array(fc.array(step, { maxLength: 8 }), { maxLength: 6 });

function play(store: Store, works: [method: string, ...args: unknown[]][][]) {
  const outcomes = works.map((steps) =>
    commit(store, (transaction) => {
      const seen = [];
      for (const [method, ...args] of steps) {
        if (method === 'throw') throw seen;
        const answer = transaction[method](...args);
        if (!/^(put|delete|save)/.test(method)) seen.push(answer);
      }
      return seen;
    }),
  );
  return Promise.allSettled(outcomes);
}

test.skipIf(!hasPostgres)('any batch of work sees on PostgreSQL what it sees on SQLite', async () => {
  const clock = () => NOW_MS;
  const sqlite = await open(newPath(), { clock });
  const postgres = await openAt(await newPostgresDatabase(), { clock });
  for (const works of fc.sample(batch, { seed: 1, numRuns: 200, unbiased: true }))
    expect(await play(postgres, works)).toEqual(await play(sqlite, works));
});
