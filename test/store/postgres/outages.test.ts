import { describe, expect, onTestFinished, test } from 'vitest';
import { verifyChains } from '../../../src/store/receipts/chain.js';
import type { Store } from '../../../src/store/store.js';
import { hasPostgres, newPostgresDatabase, sql, startPostgres } from '../../harness/postgres.js';
import { commit, masterKey, NOTES } from '../samples.js';
import { countIn, increment, openAt, UNAVAILABLE } from './open.js';
import { LOCKS_TAKEN, startRelay } from './relay.js';

const IMPATIENT = { patienceMs: 1000 };

function listenTo(store: Store) {
  const news: unknown[] = [];
  store.listen({ heard: (message) => news.push(message), missed: () => news.push('missed') });
  return news;
}

const announce = (store: Store, message: unknown) =>
  commit(store, (transaction) => transaction.announce(message));

describe.skipIf(!hasPostgres)('a PostgreSQL store', () => {
  test('is unavailable while the database is down, and goes on by itself with nothing lost', async () => {
    const server = await startPostgres();
    onTestFinished(server.remove);
    const [store, other] = [await openAt(server.url), await openAt(server.url)];
    const news = listenTo(store);
    for (const [round, mode] of (['fast', 'immediate'] as const).entries()) {
      expect([await commit(store, increment), await countIn(store)]).toEqual([round + 1, round + 1]);
      await server.stop(mode);
      await expect(commit(store, increment)).rejects.toMatchObject(UNAVAILABLE);
      await expect(countIn(store)).rejects.toMatchObject(UNAVAILABLE);
      await server.start();
    }
    await announce(other, 'back');
    await expect.poll(() => news).toEqual(expect.arrayContaining(['back', 'missed']));
    expect(await verifyChains(store.receipts(), masterKey)).toMatchObject({ count: 2, faults: [] });
  });

  test('never repeats a commit whose answer was lost, and its chain goes on from it', async () => {
    const relay = await startRelay(await newPostgresDatabase());
    const store = await openAt(relay.url);
    relay.cutAt = 'COMMIT';
    await expect(commit(store, increment)).rejects.toMatchObject(UNAVAILABLE);
    expect([await countIn(store), await commit(store, increment)]).toEqual([1, 2]);
    expect(await verifyChains(store.receipts(), masterKey)).toMatchObject({ count: 2, faults: [] });
  });

  test('gives the error of work only if what the work saw is committed', async () => {
    const url = await newPostgresDatabase();
    const store = await openAt(url);
    await sql(url, 'ALTER TABLE sallyport.receipts ADD CONSTRAINT refuse CHECK (false)');
    const refusals = () =>
      Promise.allSettled([
        commit(store, increment),
        commit(store, (transaction) => {
          throw new Error(`refused at ${transaction.get(NOTES, 'count')}`);
        }),
      ]);
    expect(await refusals()).toMatchObject([{ reason: UNAVAILABLE }, { reason: UNAVAILABLE }]);
    await sql(url, 'ALTER TABLE sallyport.receipts DROP CONSTRAINT refuse');
    expect(await refusals()).toMatchObject([{ value: 1 }, { reason: { message: 'refused at 1' } }]);
  });

  test('writes nothing of a batch when one of its statements fails', async () => {
    const url = await newPostgresDatabase();
    const store = await openAt(url);
    await sql(url, 'ALTER TABLE sallyport.receipts ADD CONSTRAINT refuse CHECK (false)');
    await expect(commit(store, increment)).rejects.toMatchObject(UNAVAILABLE);
    await sql(url, 'ALTER TABLE sallyport.receipts DROP CONSTRAINT refuse');
    expect(await commit(store, increment)).toBe(1);
  });

  test('gives up on a database that says nothing, for all who wait, and can still close', async () => {
    const relay = await startRelay(await newPostgresDatabase());
    const [store, closing] = [await openAt(relay.url, IMPATIENT), await openAt(relay.url)];
    listenTo(closing);
    await Promise.all([countIn(store), countIn(closing)]);
    relay.isHung = true;
    const calls = [
      ...Array.from({ length: 1000 }, () => commit(store, increment)),
      countIn(store),
      countIn(store),
    ];
    const [codes] = await Promise.all([
      Promise.all(calls.map((call) => call.catch(({ code }) => code))),
      closing.close(),
    ]);
    expect(new Set(codes)).toEqual(new Set(['unavailable']));
    relay.cut();
    expect([await commit(store, increment), await countIn(store)]).toEqual([1, 1]);
  });

  test('that hangs with its locks only delays another', async () => {
    const url = await newPostgresDatabase();
    const relay = await startRelay(url);
    const [hung, other] = [await openAt(relay.url, IMPATIENT), await openAt(url)];
    relay.hangAfter = LOCKS_TAKEN;
    const stuck = commit(hung, increment).catch(({ code }) => code);
    await expect.poll(() => relay.isHung).toBe(true);
    expect([await commit(other, increment), await stuck]).toEqual([1, 'unavailable']);
  });

  test('hears what others commit, in their order, and nothing of its own or of work that threw', async () => {
    const url = await newPostgresDatabase();
    const [store, other] = [await openAt(url), await openAt(url, { role: 'cli' })];
    const news = listenTo(store);
    await announce(store, 'own');
    const failing = commit(other, (transaction) => {
      transaction.announce('never');
      throw new Error('refused');
    });
    await Promise.allSettled([announce(other, 1), failing, announce(other, { text: '\0' })]);
    await announce(other, 3);
    await expect.poll(() => news).toEqual([1, { text: '\0' }, 3]);
  });

  test('hears a message whose notification was lost', async () => {
    const url = await newPostgresDatabase();
    const relay = await startRelay(url);
    const [store, other] = [await openAt(relay.url), await openAt(url)];
    const news = listenTo(store);
    await announce(other, 1);
    await expect.poll(() => news).toEqual([1]);
    relay.dropsNotifications = true;
    await announce(other, 2);
    await expect.poll(() => [news, relay.dropped > 0]).toEqual([[1, 2], true]);
  });

  test('says that it missed messages that were erased before it read them', async () => {
    const url = await newPostgresDatabase();
    const [store, other] = [await openAt(url), await openAt(url)];
    await announce(other, 'old');
    await sql(url, `UPDATE sallyport.announcements SET sent_at = now() - interval '2 minutes'`);
    await announce(other, 'new');
    await other.prune(1);
    const news = listenTo(store);
    await expect.poll(() => news).toEqual(['new', 'missed']);
  });
});
