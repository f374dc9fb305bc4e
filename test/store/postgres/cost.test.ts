import { describe, expect, onTestFinished, test } from 'vitest';
import { attachEngine } from '../../../src/machines/engine.js';
import { sha256 } from '../../../src/wire/hash.js';
import { hasPostgres, newPostgresDatabase } from '../../harness/postgres.js';
import { configFrom } from '../../policy/config-from.js';
import { action, commit, masterKey } from '../samples.js';
import { openAt } from './open.js';
import { startRelay } from './relay.js';

const config = configFrom(`
state: {keep_arguments: 1d}
tool_gate:
  tools: [{name: pay, max_calls_per_day: 170}]
`);
const CALL = { tool: 'pay', args: '{}', argsHash: sha256('{}'), agent: '' };

describe.skipIf(!hasPostgres)('on PostgreSQL, fifty asks for one capped tool', () => {
  test.for([
    { runId: '', trips: 2 },
    { runId: 'one-run', trips: 3 },
  ])('share a commit and $trips round trips, with the run id $runId', async ({ runId, trips }) => {
    const relay = await startRelay(await newPostgresDatabase());
    let nowMs = 0;
    const store = await openAt(relay.url, { clock: () => ++nowMs });
    // A listener would add trips that no ask waits for.
    const engine = attachEngine({ config, masterKey, store: { ...store, listen() {} } });
    onTestFinished(() => engine.close());
    async function countAllowed(round: number) {
      const asks = Array.from({ length: 50 }, (_, n) =>
        engine.call('ask', { ...CALL, actionId: `${round}-${n}`, runId }),
      );
      return (await Promise.all(asks)).filter(({ answer }) => answer.decision === 'allow').length;
    }
    expect([await countAllowed(1), await countAllowed(2)]).toEqual([50, 50]);

    const commits = [];
    store.watchCommits(({ size }) => commits.push({ size, trips: relay.roundTrips }));
    // An empty batch lines up behind the last one's notification.
    await commit(store, () => {});
    Object.assign(relay, { roundTrips: 0, delayMs: 100 });
    expect([await countAllowed(3), commits.slice(1)]).toEqual([50, [{ size: 50, trips }]]);
    relay.delayMs = 0;
    expect(await countAllowed(4)).toBe(20);
  });
});

test.skipIf(!hasPostgres)(
  'a look for overdue actions finds them all, and leaves the rest unread',
  async () => {
    const relay = await startRelay(await newPostgresDatabase());
    let nowMs = 0;
    const store = await openAt(relay.url, { clock: () => nowMs });
    const ids = Array.from({ length: 2000 }, (_, n) => `due-at-${n + 1}`);
    await commit(store, (transaction) => {
      for (const [n, id] of ids.entries()) transaction.saveAction(action(id, 'allowed', n + 1));
    });
    const overdue = (limit = Number.MAX_SAFE_INTEGER) =>
      commit(store, (view) => view.overdueActionIds(limit));

    relay.answerBytes = 0;
    expect(await overdue()).toEqual([]);
    expect(relay.answerBytes).toBeLessThan(20_000);
    for (nowMs of [15, 16, 17, 300, 2000])
      expect([await overdue(), await overdue(16)]).toEqual([
        ids.slice(0, nowMs),
        ids.slice(0, Math.min(nowMs, 16)),
      ]);
  },
);

test.skipIf(!hasPostgres)('the pages of a long memory are fetched together', async () => {
  const relay = await startRelay(await newPostgresDatabase());
  const guarded = configFrom(`
state: {keep_arguments: 1d}
tool_gate:
  guards: [{kind: referential_integrity, args: [ids]}]
  tools: [{name: pay}]
`);
  const store = await openAt(relay.url);
  const engine = attachEngine({ config: guarded, masterKey, store: { ...store, listen() {} } });
  onTestFinished(() => engine.close());
  const ids = Array.from({ length: 10_000 }, (_, n) => `order-${n}`);
  await engine.call('runInput', { runId: 'long', text: ids.join(' ') });
  // Takes the place of the hints that the long run has left.
  await engine.call('runInput', { runId: 'short', text: 'order-1' });

  const args = JSON.stringify({ ids: ids.slice(0, 500) });
  Object.assign(relay, { roundTrips: 0, delayMs: 50 });
  const { answer } = await engine.call('ask', {
    ...CALL,
    args,
    argsHash: sha256(args),
    actionId: 'a',
    runId: 'long',
  });
  expect(answer.decision).toBe('allow');
  expect(relay.roundTrips).toBeLessThan(12);
});
