import { describe, expect, test } from 'vitest';
import { verifyChains } from '../../../src/store/receipts/chain.js';
import type { Store, Table, Transaction } from '../../../src/store/store.js';
import { hasPostgres, newPostgresDatabase } from '../../harness/postgres.js';
import { commit, FACTS, masterKey, NOTES, receiptsOf } from '../samples.js';
import { countIn, increment, openAt } from './open.js';
import { LOCKS_TAKEN, startRelay } from './relay.js';

const HALTS: Table<true> = { name: 'halts' };

async function servers(count: number) {
  const url = await newPostgresDatabase();
  return Promise.all(Array.from({ length: count }, () => openAt(url)));
}

/** Four clients at each store, each of which sends its next work when the last is committed. */
async function race<Result>(
  stores: Store[],
  rounds: number,
  work: (transaction: Transaction, round: number, id: string) => Result,
) {
  const results: Result[] = [];
  const clients = stores.flatMap((store) => [store, store, store, store]);
  await Promise.all(
    clients.map(async (store, client) => {
      for (let round = 0; round < rounds; round += 1)
        results.push(await commit(store, (transaction) => work(transaction, round, `${client}.${round}`)));
    }),
  );
  return results;
}

describe.skipIf(!hasPostgres)('servers that share a database', () => {
  test('fill a cap exactly, each on a chain of its own', async () => {
    const stores = await servers(3);
    const counts = await race(stores, 25, (transaction) =>
      Number(transaction.get(NOTES, 'count') ?? 0) < 200 ? increment(transaction) : 0,
    );
    expect(counts.filter(Boolean).sort((a, b) => a - b)).toEqual(
      Array.from({ length: 200 }, (_, n) => n + 1),
    );
    expect(await stores[0].chains()).toEqual([1, 2, 3, 4]);
    expect(await verifyChains(stores[0].receipts(), masterKey)).toMatchObject({ count: 200, faults: [] });
  });

  test('spend a one-time record once, though they find its key only by reading another', async () => {
    const stores = await servers(3);
    await commit(stores[0], (transaction) => {
      for (let round = 0; round < 20; round += 1) {
        transaction.put(NOTES, `alias ${round}`, `permit ${round}`);
        transaction.put(NOTES, `permit ${round}`, round);
      }
    });
    const spent = await race(stores, 20, (transaction, round) => {
      const key = String(transaction.get(NOTES, `alias ${round}`));
      const permit = transaction.get(NOTES, key);
      if (permit !== undefined) transaction.delete(NOTES, key);
      return permit;
    });
    expect(spent.filter((permit) => permit !== undefined)).toHaveLength(20);
  });

  test('never add more records than a scan allows', async () => {
    const stores = await servers(3);
    await race(stores, 10, (transaction, round, id) => {
      if (transaction.keys(NOTES, `${round} `).length === 0) transaction.put(NOTES, `${round} ${id}`, 1);
    });
    expect(await stores[0].read((view) => view.keys(NOTES))).toHaveLength(10);
  });

  test.for([
    ['a freeze', (transaction: Transaction) => transaction.get(HALTS, 'gate')],
    ['a containment', (transaction: Transaction) => transaction.keys(HALTS, '', 1).length > 0],
  ] as const)('commit no decision after %s has been committed', async ([, isHalted]) => {
    const url = await newPostgresDatabase();
    const relay = await startRelay(url);
    const [operator, slow] = [await openAt(url), await openAt(relay.url)];
    let halting: Promise<unknown> | undefined;
    let runs = 0;
    const decision = commit(slow, (transaction) => {
      runs += 1;
      if (!isHalted(transaction)) transaction.appendReceipt(FACTS);
      // The second run is under locks. A key that it reads only now keeps the decision in flight a while longer.
      if (runs < 2) return;
      transaction.get(NOTES, 'late');
      relay.delayMs = 150;
      halting ??= commit(operator, (other) => other.put(HALTS, 'gate', true)).then(() =>
        receiptsOf(operator),
      );
    });
    await decision;
    expect(await halting).toHaveLength(1);
    relay.delayMs = 0;
    expect(await commit(slow, isHalted)).toBe(true);
  });

  test('do not wait for one another over different keys', async () => {
    const url = await newPostgresDatabase();
    const relay = await startRelay(url);
    const [hung, other] = [await openAt(relay.url, { patienceMs: 600_000 }), await openAt(url)];
    const decide = (id: string) => (transaction: Transaction) => {
      if (transaction.get(HALTS, 'gate') || transaction.keys(HALTS).length > 0) return;
      transaction.put(NOTES, id, 1);
      transaction.count('g', 'asks', 1);
      transaction.announce(transaction.appendReceipt(FACTS));
    };
    relay.hangAfter = LOCKS_TAKEN;
    const stuck = commit(hung, decide('a')).catch(({ code }) => code);
    await expect.poll(() => relay.isHung).toBe(true);
    await commit(other, decide('b'));
    relay.cut();
    expect([await stuck, await other.read((view) => view.keys(NOTES))]).toEqual(['unavailable', ['b']]);
  });

  test('keep a batch of thousands of keys apart from other work, within the table of locks', async () => {
    const stores = await servers(2);
    const large = commit(stores[0], (transaction) => {
      for (let n = 0; n < 20_000; n += 1) transaction.put(NOTES, `${n}`, n);
      increment(transaction);
    });
    await Promise.all([large, race([stores[1]], 10, increment)]);
    expect(await countIn(stores[0])).toBe(41);
  });

  test('commit work whose key holds the time', async () => {
    let nowMs = 0;
    const store = await openAt(await newPostgresDatabase(), { clock: () => ++nowMs });
    const atMs = await commit(store, (transaction) => {
      transaction.put(NOTES, `${transaction.nowMs}`, 1);
      return transaction.nowMs;
    });
    expect(await store.read((view) => view.keys(NOTES))).toEqual([`${atMs}`]);
  });

  test('take over the chain of one that has stopped', async () => {
    const url = await newPostgresDatabase();
    const [first] = [await openAt(url), await openAt(url)];
    await commit(first, increment);
    await first.close();
    const next = await openAt(url);
    await commit(next, increment);
    expect([await next.chains(), await next.links({ chain: 1, first: 'newest', limit: 1 })]).toMatchObject([
      [1, 2, 3],
      [{ sequence: 2 }],
    ]);
  });
});
